#include "sides/rebuild/rebuild.h"

#include "core/settings/suite_list.h"
#include "core/system/error.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "sides/cache/cache.h"
#include "sides/rebuild/rebuild_job.h"
#include "sides/rebuild/setup.h"

namespace peakgate {
namespace {

OldProgram RebuiltProgram(const RebuildJob& job, const Suite& own) {
  const Suite& today = job.request.today;
  OldProgram program{.suite = own,
                     .today = job.today,
                     .tree = job.old,
                     .entry = job.entry.folder,
                     .commit = job.request.commit,
                     .run_id = job.request.run_id,
                     .has_todays_test = job.request.todays_test.has_value(),
                     .secrets = job.secrets.values(),
                     .in_use = job.entry.in_use,
                     .lender_in_use = UseLender(FieldOf(job.state, "borrows"), job.request.run_id)};
  // A build command chooses its own folder.
  if (IsListed(today)) program.tree.build = own.build_dir;
  const Suite moved = MoveIntoTree(program, today);
  if (program.has_todays_test) {
    program.suite = moved;
    program.suite.executable = own.executable;
    program.suite.libraries = own.libraries;
    if (IsCommandLine(today)) program.suite.arguments = own.arguments;
  } else if (IsCommandLine(today) && !own.arguments.empty()) {
    // Both sides must do the same work. Only its target may have had another name.
    program.suite.arguments = moved.arguments;
    if (today.builds_program) program.suite.arguments.front() = own.arguments.front();
    program.had_other_arguments = program.suite.arguments != own.arguments;
  }
  program.restore = [request = job.request](bool everything, const Progress& progress) mutable {
    request.builds_everything = everything;
    request.progress = progress;
    const Rebuilt again = Rebuild(request);
    if (!again.program) throw Error("the baseline could not be built again: {}", again.failure);
  };
  return program;
}

std::string FirstErrorIn(const RebuildJob& job) {
  for (const std::string& line : Split(TryReadFile(job.entry.log()).value_or(""), '\n')) {
    if (MatchesPattern(line, "*error: *") || MatchesPattern(line, "*undefined reference*") ||
        MatchesPattern(line, "*cannot find -l*")) {
      return Printable(ReplaceAll(line, job.old.root.native() + "/", "").substr(0, 300));
    }
  }
  return "";
}

// What the commit's own suites tell of tests that today's may have replaced.
void AddOwnSuites(const RebuildJob& job, Rebuilt& rebuilt) {
  const fs::path todays = SuiteFileOf(job.request.today).parent_path();
  for (const fs::path& file :
       ChildrenOf(job.old.build / "peakgate" / "suites" / todays.filename())) {
    if (file.extension() != ".peakgate" || file.stem() == kTodaysTestTarget) continue;
    if (!PathExists(todays / file.filename())) rebuilt.gone_suites.push_back(file.stem());
    if (file.stem() != job.request.today.name) continue;
    const Suite own = ParseSuite(job.secrets.Revealed(ReadFile(file)), file);
    std::set<std::string>& names = rebuilt.own_sources.emplace();
    for (const auto* sources : {&own.sources, &own.linked_sources}) {
      for (const fs::path& source : *sources)
        names.insert(RealPath(source).lexically_relative(job.old.root));
    }
  }
}

Rebuilt RunRebuild(RebuildJob& job) {
  const RebuildRequest& request = job.request;
  const auto run_once = [&](const std::string& step, const std::function<void(bool)>& work) {
    RunOnce(
        job.entry, step, request, [&] { return job.state.contains(step); }, work);
  };
  const std::shared_ptr<FileLock> alone = HoldEntry(job.entry.folder, request.progress);
  job.state = ReadFields(job.entry.folder / "state").value_or(Fields());
  ForgetUnlessSound(job);
  if (!job.request.edits.empty()) UpdateEdits(job);
  run_once("configured", [&](bool /*failed_before*/) { ExportAndConfigure(job); });

  Rebuilt rebuilt;
  try {
    if (!request.configure_only && job.FindSuite()) {
      run_once(job.TargetField(), [&](bool failed_before) { BuildTarget(job, failed_before); });
      if (request.builds_everything)
        run_once("everything", [&](bool /*failed_before*/) { BuildTheRest(job); });
    }
  } catch (const Error& error) {
    rebuilt.failure = error.what();
  }
  rebuilt.suite = job.FindSuite();
  if (!rebuilt.failure.empty()) return rebuilt;
  rebuilt.lacks_suite = !rebuilt.suite;
  if (rebuilt.suite && !request.configure_only)
    rebuilt.program = RebuiltProgram(job, *rebuilt.suite);
  if (rebuilt.program && !job.request.edits.empty()) {
    const auto both =
        std::make_shared<std::pair<std::shared_ptr<FileLock>, std::shared_ptr<FileLock>>>(
            job.entry.in_use, alone);
    rebuilt.program->in_use = {both, both->first.get()};
  }
  return rebuilt;
}

}  // namespace

Rebuilt Rebuild(const RebuildRequest& request) try {
  if (request.repository == nullptr) throw Error("there is no git repository to rebuild from");
  if (!HasProject(request.today)) {
    throw Error(
        "{} was not set up by peakgate_add_suite or peakgate_discover_tests, and peakgate.json "
        "does not list it",
        request.today.name);
  }
  const fs::path root = CacheRoot(request.cache);
  std::unique_ptr<Builder> builder =
      IsListed(request.today) ? MakeCommandBuilder(request) : MakeCMakeBuilder(request, root);
  const Checkout today = CheckoutOf(request.today, request.repository);
  Fields identity = {{"project", RealPath(today.project)},
                     {"build", CheckoutIn("", today).build},
                     {"commit", request.commit},
                     {"cpu", request.cpu},
                     {"test", request.todays_test ? HashOf(*request.todays_test) : ""},
                     {"setup", SetupListedIn(request.today.source_dir)},
                     {"builder", FormatFields(builder->Identity())}};
  for (const auto& [name, source] : request.edits) identity["edits " + name] = request.today.name;
  const fs::path folder = root / kRebuildsFolder / KeyOfTree(root, identity);
  RebuildJob job{request, std::move(builder),        EnterEntry(root, folder, request),
                 today,   CheckoutIn(folder, today), BuildSecrets(request.today, folder)};
  if (request.project) job.old.project = PlainPath(job.old.root / *request.project);
  Rebuilt rebuilt = RunRebuild(job);
  if (!rebuilt.failure.empty()) rebuilt.first_error = FirstErrorIn(job);
  if (request.todays_test) AddOwnSuites(job, rebuilt);
  if (job.worked && request.cache_limit_bytes > 0)
    TrimRebuilds(root, request.cache_limit_bytes, request.run_id);
  return rebuilt;
} catch (const std::exception& error) {
  return {.failure = error.what()};
}

}  // namespace peakgate

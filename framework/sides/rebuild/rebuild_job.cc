#include "sides/rebuild/rebuild_job.h"

#include "core/settings/suite_list.h"
#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "sides/rebuild/incremental.h"
#include "sides/rebuild/setup.h"
#include "sides/tree/inventory.h"

namespace peakgate {
namespace {

std::string ContentOfDependency(const fs::path& path) {
  const fs::file_type type = TypeOfEntry(path);
  if (type == fs::file_type::symlink) return HashText(fs::read_symlink(path).native());
  return type == fs::file_type::regular ? HashFile(path) : "";
}

// `noted` is its stamp, which spares most files the reading, and then its content.
bool IsAsNoted(const fs::path& path, const std::string& noted) {
  const std::size_t gap = noted.rfind(' ');
  return (TypeOfEntry(path) == fs::file_type::regular &&
          StampOfFile(path) == noted.substr(0, gap)) ||
         ContentOfDependency(path) == noted.substr(gap + 1);
}

// Whether the same steps would give the same today. A compiler or a static library may have been
// upgraded in place.
bool IsUpToDate(RebuildJob& job) {
  const std::string& run_id = job.request.run_id;
  for (const auto& [name, nothing] : FieldsUnder(job.state, "secret ")) {
    if (!job.secrets.values().contains(name)) return false;
  }
  if (FieldOf(job.state, "checked for") == run_id) return true;
  if (job.state.contains("only for")) return false;
  for (const auto& [path, noted] : FieldsUnder(job.state, "needs ")) {
    if (!IsAsNoted(path, noted)) return false;
  }
  job.state["checked for"] = run_id;
  job.Save();
  return true;
}

void ForgetTargets(RebuildJob& job) {
  std::erase_if(job.state, [](const auto& field) {
    return MatchesFilter(field.first, "everything:target *");
  });
}

// Afterwards the tree is the one that each comparison starts from, whether or not `step` succeeded.
void RunStep(RebuildJob& job, const std::function<void(BuildSteps&)>& step) {
  const fs::path& folder = job.entry.folder;
  const std::string& run_id = job.request.run_id;
  job.worked = true;
  job.state["building"] = "";
  job.state["checked for"] = run_id;
  job.Save();
  MarkTreeInUse(folder);
  job.secrets.Reveal(folder);
  BuildSteps steps(job.entry.log(), job.request.progress,
                   GuardOver(job.today, job.request.repository, folder), job.today, job.old);
  const auto finish = [&] {
    if (!steps.dependencies()) job.state["only for"] = run_id;
    for (const fs::path& path : steps.dependencies().value_or(std::set<fs::path>())) {
      if (const std::string name = path.lexically_relative(job.old.root);
          job.request.edits.contains(name)) {
        job.state["read " + name] = "";
        job.state.erase("stale " + name);
      }
      const std::string field = "needs " + path.native();
      if (IsAtOrBelow(path, folder) || job.state.contains(field)) continue;
      job.state[field] = StampOfFile(path) + " " + ContentOfDependency(path);
    }
    for (const std::string& name : job.secrets.Hide(folder)) job.state["secret " + name] = "";
    TakeInventory(folder, run_id);
    job.state.erase("building");
    job.Save();
  };
  try {
    step(steps);
  } catch (const std::exception&) {
    finish();
    throw;
  }
  finish();
}

}  // namespace

void ForgetUnlessSound(RebuildJob& job) {
  if (!job.state.contains("configured")) return;
  const bool was_cut_short = job.state.contains("building");
  if (!IsUpToDate(job) || !(was_cut_short ? job.builder->Resumes()
                                          : RestoreTree(job.entry.folder, job.request.run_id))) {
    job.state.clear();
  } else if (was_cut_short) {
    ForgetTargets(job);
    job.state["only for"] = job.request.run_id;
  }
}

void ExportAndConfigure(RebuildJob& job) {
  const RebuildRequest& request = job.request;
  job.state.clear();
  job.Save();
  ForgetSetup(job.entry.folder);
  RemoveFolder(job.old.base);
  fs::remove(job.entry.log());
  job.Say(fmt::format("{} the baseline {} (log: {})",
                      IsListed(request.today) ? "Checking out" : "Configuring", job.Commit(),
                      job.entry.log().string()));
  if (!request.repository->HasCommit(request.commit)) {
    throw Error("the commit {} is not in this clone; fetch it", job.Commit());
  }
  RunStep(job, [&](BuildSteps& steps) {
    request.repository->Export(request.commit, job.old.root);
    DropBytecodeOf(WriteEdits(job.request.edits, job.old.root), job.old, job.entry.folder);
    if (!job.request.edits.empty()) job.state["edits"] = HashOfEdits(job.request.edits);
    if (request.todays_test) WriteTestSources(*request.todays_test, job.old);
    // A tracked link could lead to the user's own build.
    if (!IsInside(job.old.build, job.old.base)) fs::remove(job.old.build);
    fs::create_directories(job.old.build);
    const fs::path lender = SetUpTree(request, job.today, job.old, job.entry.folder, steps);
    if (!lender.empty()) job.state["borrows"] = lender;
    job.builder->Configure(job.old, steps);
    job.state["configured"] = "";
  });
}

void UpdateEdits(RebuildJob& job) {
  const std::string hash = HashOfEdits(job.request.edits);
  if (FieldOf(job.state, "edits") == hash && !job.state.contains("unconfigured")) return;
  const fs::path& folder = job.entry.folder;
  for (const fs::path& file : ChildrenOf(folder)) {
    if (MatchesFilter(file.filename().native(), "failed?*:log.txt")) fs::remove(file);
  }
  if (!job.state.erase("configured")) return;
  // From here on, a tree that is left half edited is made afresh.
  ForgetTargets(job);
  job.Save();
  TreeEdits edits = job.request.edits;
  for (const auto& [name, content] : job.request.todays_test.value_or(TestSources()))
    edits.erase(name);
  const EditedFiles edited = WriteEdits(edits, job.old.root);
  DropBytecodeOf(edited, job.old, folder);
  std::set<std::string> read;
  for (const std::string& name : edited.names) {
    const bool was_read = job.state.contains("read " + name);
    if (was_read || job.state.contains("only for")) read.insert(name);
    if (was_read) job.state["stale " + name] = "";
    if (edits.at(name).empty()) job.state.erase("stale " + name);
  }
  const Update update = UpdateAfter(edited, read, job.request.today, job.old, folder);
  if (update == Update::kStartAfresh) return;
  job.state["configured"] = "";
  job.state["edits"] = hash;
  if (update == Update::kConfigure) job.state["unconfigured"] = "";
  RunStep(job, [&](BuildSteps& steps) {
    if (!job.state.contains("unconfigured")) return;
    // It would keep the earlier default of an option.
    fs::remove(job.old.build / "CMakeCache.txt");
    job.builder->Configure(job.old, steps);
    job.state.erase("unconfigured");
  });
}

void BuildTarget(RebuildJob& job, bool failed_before) {
  // What made it fail may have been put right since, and may be in CMake's cache.
  if (failed_before && !job.worked && FieldsUnder(job.state, "target ").empty())
    ExportAndConfigure(job);
  const std::optional<Suite> suite = job.FindSuite();
  if (!suite) return;
  if (!IsInside(suite->executable, job.entry.folder)) {
    throw Error("building the commit {} would overwrite {}", job.Commit(),
                suite->executable.string());
  }
  const std::string name = (job.request.todays_test ? "today's " : "") + job.request.today.name;
  const bool builds = !IsListed(*suite) || !suite->build_command.empty();
  if (builds) job.Say(fmt::format("Building {} at the baseline {}", name, job.Commit()));
  const Stopwatch stopwatch(RealClock());
  RunStep(job, [&](BuildSteps& steps) {
    const ExitStatus status = job.builder->Build(job.old, *suite, steps);
    if (!status.ok() || !PathExists(suite->executable)) {
      throw Error("{} does not build at the commit {}: {} {}", name, job.Commit(),
                  job.builder->Name(), status.ok() ? "left no executable" : Describe(status));
    }
    job.state[job.TargetField()] = "";
  });
  // The build has not read a changed file again, so it lacks a dependency.
  if (!FieldsUnder(job.state, "stale ").empty()) {
    ExportAndConfigure(job);
    return BuildTarget(job, /*failed_before=*/false);
  }
  if (builds)
    job.Say(fmt::format("Built {} in {}", name, FormatSeconds(stopwatch.Elapsed().count())));
}

void BuildTheRest(RebuildJob& job) {
  if (!IsListed(job.request.today))
    job.Say(fmt::format("Building the other targets at the baseline {}", job.Commit()));
  RunStep(job, [&](BuildSteps& steps) {
    job.builder->BuildTheRest(job.old, steps);
    job.state["everything"] = "";
  });
}

}  // namespace peakgate

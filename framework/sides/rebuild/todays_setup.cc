#include "sides/rebuild/todays_setup.h"

#include <algorithm>
#include <cstdio>

#include "core/settings/suite_list.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "observe/tracer/tracer.h"
#include "sides/changes/changed_files.h"
#include "sides/changes/lock_files.h"
#include "sides/rebuild/builder.h"
#include "sides/rebuild/setup.h"
#include "sides/tree/all_old.h"
#include "store/records/environment.h"

namespace peakgate {
namespace {

// Whether the suite starts a program of the project's folder that is not there.
bool LacksProgram(const Suite& suite) {
  if (!IsCommandLine(suite)) return !PathExists(suite.executable);
  const std::vector<std::string> words = Split(Join(suite.arguments, " "), ' ');
  return std::any_of(words.begin(), words.end(), [&](const std::string& word) {
    const bool is_program = &word == &words.front() ? word.find('/') != std::string::npos
                                                    : MatchesFilter(word, "*/bin/*-*=*:*$*");
    return is_program && !PathExists(suite.directory / word);
  });
}

// A script may start the program, so the command's words do not always tell.
bool HasNoEnvironment(const fs::path& project) {
  const std::vector<fs::path> children = ChildrenOf(project);
  return std::none_of(children.begin(), children.end(), IsPackageEnvironment);
}

// Of a file, or of what an installer changes in an environment.
fs::file_time_type LastWritten(const fs::path& path) {
  std::vector<fs::path> places = {path, path / "pyvenv.cfg", path / "conda-meta/history"};
  for (const fs::path& version : ChildrenOf(path / "lib"))
    places.push_back(version / "site-packages");
  auto last = fs::file_time_type::min();
  for (const fs::path& place : places) {
    std::error_code absent;
    last = std::max(last, fs::last_write_time(place, absent));
  }
  return last;
}

}  // namespace

void SetUpFreshClone(const std::vector<Suite>& suites, const Repository* repository) {
  const fs::path& project = suites.front().source_dir;
  const std::string line = SetupListedIn(project);
  const fs::path state = suites.front().build_dir / "peakgate/setup";
  const std::optional<std::string> last = TryReadFile(state);
  if (line.empty() ||
      (last != "failed" && std::none_of(suites.begin(), suites.end(), LacksProgram) &&
       (last || !HasNoEnvironment(project))))
    return;
  fmt::print("Setting up: {}\n", Printable(line));
  std::fflush(stdout);
  WriteFileAtomically(state, "failed");
  const TemporaryFolder scratch;
  Command command = SetupCommand(line, project, {}, scratch.path());
  std::optional<Tracer> tracer;
  if (CanTrace()) {
    Guard guard{.may_install_in = PackageCachesOf(command.variables)};
    guard.may_install_in.insert(
        guard.may_install_in.end(),
        {CheckoutOf(suites.front(), repository).root, RealPath(scratch.path())});
    tracer.emplace(guard, TraceDepth::kContents).Follow(command);
  }
  const Captured run = RunCaptured(command);
  if (const fs::path refused = tracer ? tracer->Finish().refused : ""; !refused.empty())
    throw Error("{}: {}", (project / "peakgate.json").string(), WhySetupWasStopped(refused));
  if (!run.status.ok()) {
    throw Error("the setup command of {} {}, so no test was run:\n{}{}",
                (project / "peakgate.json").string(), Describe(run.status), run.output, run.errors);
  }
  WriteFileAtomically(state, "done");
}

void RequireSetUpSinceChange(const OldProgram& program, const TodaysFiles& files,
                             const FileUse& today) {
  const SetupUse use = SetupUseOf(program.entry);
  const fs::path& root = files.checkout().root;
  fs::path newest;
  for (const fs::path& name : use.made) {
    if (HasEntry(root / name) && (newest.empty() || LastWritten(root / name) > LastWritten(newest)))
      newest = root / name;
  }
  if (newest.empty()) return;
  const bool installs = std::any_of(use.made.begin(), use.made.end(), [&](const fs::path& name) {
    return IsPackageEnvironment(root / name);
  });
  for (const fs::path& file : files.ChangedSince(program.commit)) {
    // A lock file is held against the installed versions themselves.
    if (!use.read.contains(file.lexically_relative(root)) || today.read.contains(file) ||
        IsDocument(file) || (installs && IsLockFile(file)) || !fs::is_regular_file(file) ||
        fs::last_write_time(file) <= LastWritten(newest))
      continue;
    throw StaleEnvironment(
        "{} has changed since \"setup\" last ran here, so the change would not be measured. Run it "
        "again: {}\nIf it has nothing to do: touch {}",
        Printable(file.native()), Printable(SetupListedIn(files.checkout().project)),
        Printable(ShellQuote(newest.native())));
  }
}

}  // namespace peakgate

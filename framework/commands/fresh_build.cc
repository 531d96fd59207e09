#include "commands/fresh_build.h"

#include <algorithm>
#include <cstdio>

#include "core/settings/listed_program.h"
#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "core/system/process.h"
#include "core/system/text.h"
#include "machine/cpu/facts.h"
#include "sides/rebuild/builder.h"
#include "sides/rebuild/todays_setup.h"
#include "sides/todays_program.h"
#include "store/git/trees.h"

namespace peakgate {
namespace {

Captured BuildListedSuites(const std::vector<Suite>& suites) {
  const Suite& first = suites.front();
  SetUpFreshClone(suites, OpenProject(first).repository.get());
  Captured run;
  if (!first.build_command.empty()) {
    fmt::print("Building: {}\n", Printable(first.build_command));
    std::fflush(stdout);
    run = RunCaptured(ListedCommand(first.build_command, first.source_dir));
  }
  if (!run.status.ok()) return run;
  for (const Suite& suite : suites) {
    DescribeListedProgram(suite);
    RequireListedFiles(suite);
  }
  fs::create_directories(suites.front().build_dir / "peakgate");
  return run;
}

// Throws Error when a build command succeeds without making what peakgate.json lists.
Captured BuildSuites(const std::vector<Suite>& suites) {
  const Suite& first = suites.front();
  if (IsListed(first)) return BuildListedSuites(suites);
  Command command{.arguments = {first.cmake, "--build", first.build_dir, "--parallel",
                                std::to_string(HostMachine().usable_cores)}};
  if (!first.configuration.empty()) {
    command.arguments.insert(command.arguments.end(), {"--config", first.configuration});
  }
  command.arguments.emplace_back("--target");
  for (const Suite& suite : suites) command.arguments.push_back(suite.name);
  return RunCaptured(command);
}

std::string BuildAndHash(const BuildChoice& build, const std::vector<Suite>& suites) {
  const Captured run = BuildSuites(suites);
  if (!run.status.ok()) {
    throw Error("the build is stale, and HEAD does not build, so nothing was recorded:\n{}{}",
                run.output, run.errors);
  }
  return HashOfBuild(SuitesIn(build.build_dir, build.configuration));
}

// A rebuild reads the command and the suites from the commit.
void RequireCommittedList(const Project& project, const std::string& head) {
  const fs::path file = project.suite.source_dir / "peakgate.json";
  if (!Trees(*project.repository).Holds(head, project.repository->PathInTree(file))) {
    throw Error("{} is not committed, so this commit could not be rebuilt; commit it first",
                file.string());
  }
}

}  // namespace

std::vector<Suite> SuitesToRun(const BuildChoice& build, const std::string& test) {
  std::vector<Suite> suites = SuitesIn(build.build_dir, build.configuration);
  OpenProject(suites.front());  // a bad setting is told once, and not by each test
  const auto is_other = [&](const Suite& suite) { return !test.starts_with(suite.name + "."); };
  const bool names_suite = !std::all_of(suites.begin(), suites.end(), is_other);
  if (names_suite) std::erase_if(suites, is_other);
  const Captured run = BuildSuites(suites);
  if (!run.status.ok()) {
    const Suite& any = suites.front();
    throw Error("{} {}, so no test was run:\n{}{}",
                IsListed(any)
                    ? "the build command of " + (any.source_dir / "peakgate.json").string()
                    : "the build in " + any.build_dir.string(),
                Describe(run.status), run.output, run.errors);
  }
  if (!IsListed(suites.front())) suites = SuitesIn(build.build_dir, build.configuration);
  if (names_suite) std::erase_if(suites, is_other);
  return suites;
}

std::string RequireCleanHead(const Project& project) {
  if (!project.repository_fault.empty()) throw Error("{}", project.repository_fault);
  if (!project.repository) {
    throw Error("{} is in no git repository, and a record names a commit; run git init and commit",
                project.suite.source_dir.string());
  }
  const std::optional<std::string> head = project.repository->Head();
  if (!head) throw Error("the repository has no commit, and a record names one; commit first");
  if (IsListed(project.suite)) RequireCommittedList(project, *head);
  std::vector<std::string> modified = project.repository->ModifiedFiles(project.settings.baselines);
  if (modified.empty()) return *head;
  const std::string count = FormatCount(std::ssize(modified), "tracked file");
  modified.resize(std::min<std::size_t>(modified.size(), 10));
  throw Error("the tree has {} modified ({}), so a record would not describe HEAD; commit or stash",
              count, Printable(Join(modified, ", ")));
}

void RequireSameKindOfBuild(const Project& project) {
  const Environment today = DescribeEnvironment(project.suite, {}, {});
  if (BuildMismatch({.configuration = "Release"}, today).empty()) return;
  for (const auto& [key, baseline] : AcceptedBaselines(project)) {
    const std::string mismatch =
        baseline.record ? BuildMismatch(baseline.record->environment, today) : "";
    if (!mismatch.empty()) {
      throw Error(
          "{}: {}, so nothing was recorded; record from the usual build, or pass "
          "--allow-unoptimized",
          project.suite.name, mismatch);
    }
  }
}

std::string HashOfBuild(const std::vector<Suite>& suites) {
  std::string hashes;
  for (const Suite& suite : suites) hashes += HashOfBuild(suite);
  return HashText(hashes);
}

void RequireFreshBuild(const BuildChoice& build) {
  const std::vector<Suite> suites = SuitesIn(build.build_dir, build.configuration);
  const std::string before = HashOfBuild(suites);
  const bool is_listed = IsListed(suites.front());
  const bool is_first_build =
      is_listed && std::none_of(suites.begin(), suites.end(), [](const Suite& suite) {
        return !IsCommandLine(suite) && fs::exists(suite.executable);
      });
  const std::string after = BuildAndHash(build, suites);
  // A build that stamps the time into the binary changes every time, and is fresh by now.
  if (is_first_build || after == before || BuildAndHash(build, suites) != after) return;
  throw Error(
      "the build in {} was stale: it did not match HEAD, so nothing was recorded. It is up to date "
      "now; see what {} says of it, then record again",
      build.build_dir.string(), is_listed ? "peakgate run" : "ctest");
}

}  // namespace peakgate

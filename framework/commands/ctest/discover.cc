// Writes the ctest script for a suite, and rebuilds its baselines before its tests run.

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>

#include "commands/commands.h"
#include "commands/ctest/gone.h"
#include "commands/ctest/run_id.h"
#include "commands/gone_workloads.h"
#include "core/results/result_files.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "gate/regression/unchanged.h"
#include "machine/lock/machine_lock.h"
#include "store/project/old_side.h"
#include "store/recording/capture.h"
#include "store/snapshots/todays_program.h"
#include "subjects/kinds/kinds.h"
#include "subjects/suite_command.h"

namespace peakgate {
namespace {

// A CMake bracket argument, in which nothing is special.
std::string Bracketed(const std::string& text) {
  std::string fence;
  while ((text + "]").find(fmt::format("]{}]", fence)) != std::string::npos) fence += '=';
  return fmt::format("[{0}[{1}]{0}]", fence, text);
}

std::string CMakeCall(const char* command, std::vector<std::string> arguments) {
  for (std::string& argument : arguments) argument = Bracketed(argument);
  return fmt::format("{}({})\n", command, Join(arguments, " "));
}

std::string SetProperties(const std::string& test, std::vector<std::string> properties) {
  properties.insert(properties.begin(), {test, "PROPERTIES"});
  return CMakeCall("set_tests_properties", std::move(properties));
}

// One baseline for each commit that must be rebuilt.
std::map<std::string, Baseline> BaselinesToRebuild(const Project& project,
                                                   const std::set<std::string>& tests) {
  const Command start = ListingCommand(project.suite);
  std::map<std::string, Baseline> wanted;
  for (const auto& [key, baseline] :
       FindAllBaselines(project.repository.get(), QueryFor(project))) {
    const bool in_use = !baseline.record || tests.contains(baseline.record->figures.test);
    if (!in_use || wanted.contains(baseline.commit) || !MayNeedRebuild(project, baseline)) continue;
    // A test that turns out to differ still gets its rebuild, within its own time.
    if (baseline.record && IsAsRecorded(project, start, *baseline.record, "")) continue;
    wanted.emplace(baseline.commit, baseline);
  }
  return wanted;
}

// A set-up test keeps the rebuild out of any one test's TIMEOUT, and shows in ctest's progress.
std::string RebuildTest(const Suite& suite, const fs::path& suite_file, const std::string& name) {
  std::vector<std::string> properties = {
      "FIXTURES_SETUP", name,    "RUN_SERIAL",       "TRUE",
      "TIMEOUT",        "86400", "SKIP_RETURN_CODE", std::to_string(kExitSkipped)};
  for (std::size_t i = 0; i + 1 < suite.properties.size(); i += 2) {
    if (suite.properties[i].starts_with("ENVIRONMENT")) {
      properties.insert(properties.end(), {suite.properties[i], suite.properties[i + 1]});
    }
  }
  return CMakeCall("add_test", {name, ThisExecutable(), "prepare", suite_file}) +
         SetProperties(name, properties);
}

// What the records say of a suite.
struct Expected {
  std::map<std::string, Baseline> baselines;
  bool needs_rebuild = false;
  bool may_have_gone_tests = false;
};

Expected ExpectedOf(const Suite& suite, const std::set<std::string>& tests) {
  Expected expected;
  try {
    const Project project = ProjectCache().Open(suite);
    expected.needs_rebuild = !BaselinesToRebuild(project, tests).empty();
    expected.baselines = AcceptedBaselines(project);
    expected.may_have_gone_tests = MayHaveGoneTests(project, expected.baselines, tests);
  } catch (const std::exception&) {
    return expected;  // the tests themselves report a bad setting or record
  }
  return expected;
}

}  // namespace

int RunDiscover(const fs::path& suite_file) {
  const Suite suite = ReadSuite(suite_file);
  const std::set<std::string> tests = ListTests(suite);
  if (tests.empty()) {
    throw Error("{} has no test{}", suite.name,
                suite.test_filter.empty() ? "" : " that TEST_FILTER matches");
  }
  const Expected expected = ExpectedOf(suite, tests);
  std::set<std::string> with_results = tests;
  if (expected.may_have_gone_tests) with_results.insert(kGoneTest);
  KeepOnlyResultsOf(suite.build_dir, suite.name, with_results);
  MarkStaleResults(suite.build_dir, suite.name, Staleness(HashOfBuild(suite)));

  const std::optional<RecordingRequest> recording = CurrentRecordingRequest();
  std::vector<std::string> labels = suite.labels;
  labels.emplace_back("perf");
  if (recording) labels.emplace_back(kRecordingLabel);
  std::vector<std::string> properties = suite.properties;
  properties.insert(properties.end(), {"LABELS", Join(labels, ";"), "RUN_SERIAL", "TRUE",
                                       "SKIP_RETURN_CODE", std::to_string(kExitSkipped)});
  std::string script;
  if (expected.needs_rebuild && !(recording && recording->new_only)) {
    const std::string name = fmt::format("peakgate.rebuild.{}", suite.name);
    script += RebuildTest(suite, suite_file, name);
    properties.insert(properties.end(), {"FIXTURES_REQUIRED", name});
  }
  for (const std::string& test : tests) {
    // With the suite in front, since ctest mixes the properties of tests that share a name.
    const std::string name = fmt::format("{}.{}", suite.name, test);
    if (recording && !recording->Chooses(suite.name, test)) continue;
    std::vector<std::string> words = {name, ThisExecutable(), "launch", suite_file, "--", test};
    for (const std::string& key : KeysOfTest(expected.baselines, test)) words.push_back(key);
    script += CMakeCall("add_test", words);
    script += SetProperties(name, properties);
    if (IsDisabled(test)) script += SetProperties(name, {"DISABLED", "TRUE"});
  }
  if (expected.may_have_gone_tests && !(recording && recording->new_only)) {
    const std::string name = fmt::format("{}.{}", kGoneTest, suite.name);
    script += CMakeCall("add_test", {name, ThisExecutable(), "gone", suite_file});
    script += SetProperties(name, properties);
  }
  fmt::print("{}", script);
  return kExitFine;
}

int RunPrepare(const fs::path& suite_file) {
  // ctest holds a test's output back, so a person who waits gets it on the terminal.
  const Descriptor terminal(::open("/dev/tty", O_WRONLY | O_CLOEXEC));
  const Progress progress = [&](const std::string& line) {
    fmt::print("{}\n", line);
    if (terminal && ::isatty(STDOUT_FILENO) == 0)
      WriteAll(terminal.get(), fmt::format("  {}\n", line));
  };
  // It never fails: ctest would then not run the tests, which can fall back and say so.
  try {
    ::setenv(kRunVariable, CtestRunId().c_str(), 1);
    const Project project = ProjectCache().Open(ReadSuite(suite_file));
    const std::optional<FileLock> lock = LockMachine();
    bool failed = false;
    for (const auto& [commit, baseline] : BaselinesToRebuild(project, ListTests(project.suite))) {
      const OldSide side = ChooseOldSide(project, baseline, progress);
      for (const std::string& warning : side.warnings) progress(warning);
      failed |= side.rebuild_failed;
    }
    return failed ? kExitSkipped : kExitFine;
  } catch (const std::exception& error) {
    progress(error.what());
    return kExitSkipped;
  }
}

}  // namespace peakgate

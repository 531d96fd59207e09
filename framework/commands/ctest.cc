// Writes the ctest script for a suite, and rebuilds its baselines before its tests run.

#include <fcntl.h>

#include "commands/commands.h"
#include "core/system/text.h"
#include "runner/gone/gone_workloads.h"
#include "runner/results/run_id.h"
#include "runner/suites/suite_plan.h"
#include "runner/suites/through_ctest.h"
#include "subjects/kinds/kinds.h"

namespace peakgate {
namespace {

std::string SetProperties(const std::string& test, std::vector<std::string> properties) {
  properties.insert(properties.begin(), {test, "PROPERTIES"});
  return CMakeCall("set_tests_properties", std::move(properties));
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

// The names in the file that kChosenTestsVariable names, if it does.
std::optional<std::set<std::string>> ChosenTests() {
  const std::optional<std::string> file = GetVariable(kChosenTestsVariable);
  if (!file) return std::nullopt;
  const std::vector<std::string> names = Split(ReadFile(*file), '\n');
  return std::set(names.begin(), names.end());
}

}  // namespace

int RunDiscover(const fs::path& suite_file) {
  const Suite suite = ReadSuite(suite_file);
  const SuitePlan plan = PlanSuite(suite);
  const std::optional<std::set<std::string>> chosen = ChosenTests();
  std::vector<std::string> labels = suite.labels;
  labels.emplace_back("perf");
  if (chosen) labels.emplace_back(kRecordingLabel);
  std::vector<std::string> properties = suite.properties;
  properties.insert(properties.end(), {"LABELS", Join(labels, ";"), "RUN_SERIAL", "TRUE",
                                       "SKIP_RETURN_CODE", std::to_string(kExitSkipped)});
  std::string script;
  if (plan.needs_rebuild) {
    const std::string name = fmt::format("peakgate.rebuild.{}", suite.name);
    script += RebuildTest(suite, suite_file, name);
    properties.insert(properties.end(), {"FIXTURES_REQUIRED", name});
  }
  for (const auto& [test, keys] : plan.tests) {
    // With the suite in front, since ctest mixes the properties of tests that share a name.
    const std::string name = fmt::format("{}.{}", suite.name, test);
    if (chosen && !chosen->contains(name)) continue;
    std::vector<std::string> words = {name, ThisExecutable(), "launch", suite_file, "--", test};
    words.insert(words.end(), keys.begin(), keys.end());
    script += CMakeCall("add_test", words);
    script += SetProperties(name, properties);
    if (IsDisabled(test)) script += SetProperties(name, {"DISABLED", "TRUE"});
  }
  const std::string name = fmt::format("{}.{}", kGoneTest, suite.name);
  if (plan.may_have_gone_tests && (!chosen || chosen->contains(name))) {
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
  JoinCtestRun();
  // It never fails: ctest would then not run the tests, which can fall back and say so.
  return RebuildBaselines(ReadSuite(suite_file), progress) ? kExitFine : kExitSkipped;
}

}  // namespace peakgate

#include "runner/suites/through_ctest.h"

#include <algorithm>

#include "core/system/json.h"
#include "core/system/text.h"
#include "runner/results/exit_status.h"
#include "subjects/kinds/kinds.h"

namespace peakgate {
namespace {

// These say which tests run, or when, and nothing of how.
constexpr const char* kHarmlessProperties = "LABELS:RUN_SERIAL:COST:PROCESSORS:RESOURCE_LOCK";

Command CtestForChosen(const Suite& any, const std::vector<std::string>& options) {
  Command command{
      .arguments = {any.cmake.parent_path() / "ctest", "-L", fmt::format("^{}$", kRecordingLabel)},
      .directory = any.build_dir};
  if (!any.configuration.empty()) {
    command.arguments.insert(command.arguments.end(), {"-C", any.configuration});
  }
  command.arguments.insert(command.arguments.end(), options.begin(), options.end());
  return command;
}

bool IsAsTheSuiteSays(const std::string& name, const Json& value, const Suite& suite) {
  if (name == "WORKING_DIRECTORY") {
    std::error_code absent;
    return fs::equivalent(value.get<std::string>(), WorkingFolderOf(suite), absent);
  }
  if (name == "ENVIRONMENT") return value == Split(PropertyOf(suite, name).value_or(""), ';');
  if (name == "TIMEOUT")
    return value == ParseNumber(PropertyOf(suite, name).value_or("")).value_or(0);
  if (name == "FIXTURES_REQUIRED" || name == "DEPENDS") {
    return value == std::vector{"peakgate.rebuild." + suite.name};
  }
  return name == "SKIP_RETURN_CODE" || MatchesFilter(name, kHarmlessProperties);
}

bool IsAsASuiteSays(const Json& test, const std::vector<Suite>& suites) {
  const auto words = test.value("command", std::vector<std::string>());
  const auto suite = std::find_if(suites.begin(), suites.end(), [&](const Suite& one) {
    return words.size() > 2 && fs::path(words[2]).filename() == SuiteFileOf(one).filename();
  });
  if (suite == suites.end() || words[1] == "discover") return false;
  if (words[1] != "launch") return true;
  const Json& properties = test.at("properties");
  return std::all_of(properties.begin(), properties.end(), [&](const Json& property) {
    const auto name = property.at("name").get<std::string>();
    return name == "DISABLED" ? IsDisabled(words.at(4))
                              : IsAsTheSuiteSays(name, property.at("value"), *suite);
  });
}

}  // namespace

std::string PropertyThatNeedsCtest(const Suite& suite) {
  for (std::size_t i = 0; i < suite.properties.size(); i += 2) {
    const std::string& name = suite.properties[i];
    if (!MatchesFilter(name, kHarmlessProperties) &&
        !MatchesFilter(name, "ENVIRONMENT:WORKING_DIRECTORY:TIMEOUT")) {
      return name;
    }
  }
  return "";
}

bool CtestAddsNothing(const std::vector<Suite>& suites) {
  const Suite& any = suites.front();
  if (fs::exists(any.build_dir / "CTestCustom.cmake") ||
      fs::exists(any.build_dir / "CTestCustom.ctest")) {
    return false;
  }
  const Captured run = RunCaptured(CtestForChosen(any, {"--show-only=json-v1"}));
  bool has_tests = false;
  bool adds_nothing = run.status.ok();
  // Each test is dropped once it has been looked at, since there may be very many.
  const auto look = [&](int depth, Json::parse_event_t event, const Json& test) {
    if (depth != 2 || event != Json::parse_event_t::object_end || !test.contains("name"))
      return true;
    adds_nothing = adds_nothing && IsAsASuiteSays(test, suites);
    has_tests = true;
    return false;
  };
  return !Json::parse(run.output, look, /*allow_exceptions=*/false).is_discarded() &&
         adds_nothing && has_tests;
}

ExitStatus RunChosenThroughCtest(const Suite& any) {
  return Child(CtestForChosen(any, {"--output-on-failure", "--no-tests=error"})).Wait();
}

}  // namespace peakgate

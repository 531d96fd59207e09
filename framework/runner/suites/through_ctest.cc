#include "runner/suites/through_ctest.h"

#include <algorithm>

#include "core/system/json.h"
#include "core/system/text.h"
#include "subjects/kinds/kinds.h"

namespace peakgate {
namespace {

// These say which tests run, or when, and nothing of how.
constexpr const char* kHarmlessProperties = "LABELS:RUN_SERIAL:COST:PROCESSORS:RESOURCE_LOCK";

Command CtestFor(const Suite& any, const char* label) {
  Command command{
      .arguments = {any.cmake.parent_path() / "ctest", "-L", fmt::format("^{}$", label)},
      .directory = any.build_dir};
  if (!any.configuration.empty()) {
    command.arguments.insert(command.arguments.end(), {"-C", any.configuration});
  }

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

// The first that only ctest knows; empty if there is none.
std::string PropertyThatNeedsCtest(const Json& test, const Suite& suite) {
  const auto words = test.value("command", std::vector<std::string>());
  if (words[1] != "launch") return "";
  for (const Json& property : test.at("properties")) {
    auto name = property.at("name").get<std::string>();
    if (!(name == "DISABLED" ? IsDisabled(words.at(4))
                             : IsAsTheSuiteSays(name, property.at("value"), suite)))
      return name;
  }
  return "";
}

}  // namespace

std::map<std::string, std::string> SuitesThatNeedCtest(const std::vector<Suite>& suites) {
  std::map<std::string, std::string> reasons;
  const Suite& any = suites.front();
  if (IsListed(any)) return reasons;
  const bool is_customised = fs::exists(any.build_dir / "CTestCustom.cmake") ||
                             fs::exists(any.build_dir / "CTestCustom.ctest");
  // Each test is dropped once it has been looked at, since there may be very many.
  const auto look = [&](int depth, Json::parse_event_t event, const Json& test) {
    if (depth != 2 || event != Json::parse_event_t::object_end || !test.contains("name"))
      return true;
    const auto words = test.value("command", std::vector<std::string>());
    for (const Suite& suite : suites) {
      if (words.size() <= 2 || fs::path(words[2]).filename() != SuiteFileOf(suite).filename())
        continue;
      const std::string property = PropertyThatNeedsCtest(test, suite);
      if (!property.empty()) reasons.emplace(suite.name, "has the property " + property);
      if (is_customised) reasons.emplace(suite.name, "is in a build with a CTestCustom file");
    }
    return false;
  };
  Command listing = CtestFor(any, "perf");
  listing.arguments.emplace_back("--show-only=json-v1");
  std::ignore = Json::parse(RunCaptured(listing).output, look, /*allow_exceptions=*/false);
  return reasons;
}

ExitStatus RunChosenThroughCtest(const Suite& any) {
  Command command = CtestFor(any, kRecordingLabel);
  command.arguments.insert(command.arguments.end(), {"--output-on-failure", "--no-tests=error"});
  return Child(command).Wait();
}

}  // namespace peakgate

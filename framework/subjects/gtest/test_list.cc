#include "subjects/gtest/test_list.h"

#include <fmt/format.h>
#include "core/system/error.h"
#include "core/system/json.h"
#include "core/system/text.h"
#include "subjects/suite_command.h"

namespace peakgate {
namespace {

// Where char is signed, GoogleTest takes each byte above ASCII for a control character.
std::string WithBytesRestored(std::string json) {
  for (int byte = 0x80; byte <= 0xff; ++byte) {
    json =
        ReplaceAll(json, fmt::format("\\u00{:02X}", byte), std::string(1, static_cast<char>(byte)));
  }
  return json;
}

}  // namespace

std::set<std::string> ListGoogleTests(const Suite& suite, const Command& start) {
  Command command = start;
  // From a file, since main() may print anything.
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "tests.json";

  command.arguments.emplace_back("--gtest_list_tests");
  command.arguments.push_back(fmt::format("--gtest_output=json:{}", file.string()));
  const Captured run = RunForList(command);
  RequireRoomIn(folder.path());
  if (!run.status.ok() || !fs::exists(file)) {
    throw Error("{} --gtest_list_tests {} and gave no list:\n{}{}", suite.executable.string(),
                Describe(run.status), run.output, run.errors);
  }
  // A printed parameter may hold bytes that are not UTF-8, and is no part of a name.
  std::vector<std::string> lines = Split(ReadFile(file), '\n');
  std::erase_if(lines, [](const std::string& line) {
    return Trim(line).starts_with("\"value_param\"") || Trim(line).starts_with("\"type_param\"");
  });
  const Json list = ParseJson(WithBytesRestored(Join(lines, "\n")),
                              fmt::format("the test list of {}", suite.name));
  std::set<std::string> tests;
  for (const Json& group : list.at("testsuites")) {
    for (const Json& test : group.at("testsuite")) {
      std::string name = fmt::format("{}.{}", group.at("name").get<std::string>(),
                                     test.at("name").get<std::string>());
      if (MatchesFilter(name, suite.test_filter)) tests.insert(std::move(name));
    }
  }
  return tests;
}

}  // namespace peakgate

// Programs, files and flags of release 0.1, against today's installed package.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "core/system/json.h"
#include "core/system/text.h"
#include "end_to_end/consumer.h"
#include "main_build.h"

namespace peakgate {
namespace {

fs::path Frozen(const std::string& name) {
  return fs::path(kPeakgateSource) / "tests/compatibility" / name;
}

Ran RunInstalledTool(Words arguments) {
  arguments.insert(arguments.begin(), fs::path(kInstallPrefix) / "bin/peakgate");
  return RunToEnd({arguments, {}, CleanVariables()});
}

TEST(Release01, EveryPublicNameBuildsAndWorks) {
  const Consumer project({.suites = fmt::format("set(public_names [[{}]])\ninclude([[{}]])",
                                                Frozen("consumer/public_names.cc").string(),
                                                Frozen("consumer/project.cmake").string())});
  project.Accept({"--tests", "*.Assertions"});
  const Ran ran = project.Ctest();
  EXPECT_TRUE(Ended(ran, 0));
  for (const char* test :
       {"perf.PublicNames.Machine", "perf.PublicNames.Measure", "perf.PublicNames.Assertions",
        "perf.PublicNames.MissingGpu", "mixed.PublicNames.Machine", "version"}) {
    EXPECT_EQ(ran.StatusOf(test), "Passed") << test << ran;
  }
  for (const char* test : {"DeviceBusy", "RequireGpus", "RequireGpu"}) {
    EXPECT_EQ(ran.StatusOf(fmt::format("perf.Skipped.{}", test)), "Skipped") << test << ran;
  }
  EXPECT_EQ(project.ResultsOf("PublicNames.Assertions").size(), 12U);
  EXPECT_TRUE(Ended(RunToEnd(project.CommandFor({project.build() / "no_suite_file"})), 0,
                    {"pass: PublicNames.Assertions has a speed-up", "PASSED*3 tests"}));
}

TEST(Release01, RecordOpensWholeAndIsTheBaseline) {
  if (kIsSanitized) GTEST_SKIP() << "the record is of a build without sanitizers";
  const Consumer project;
  const Json frozen = ReadJsonFile(Frozen("fixtures/record.json"));
  const std::string commit = project.Head();
  const fs::path file =
      project.store() / frozen.at("fingerprint").at("id").get<std::string>() / commit / "perf.json";
  WriteFileAtomically(file, ReplaceAll(ReadFile(Frozen("fixtures/record.json")),
                                       frozen.at("commit").get<std::string>(), commit));
  project.Commit({.steps = kSlowSteps});
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed));
  EXPECT_EQ(project.Judgement(), "fail rebuild " + commit);
  EXPECT_EQ(project.ResultOf().baseline.value().reason, "the first baseline");
  EXPECT_TRUE(Ended(project.Tool({"baselines", "list"}), 0, {commit.substr(0, 10)}));
}

TEST(Release01, ResultFilesKeepEveryFieldInTheReport) {
  const TemporaryFolder folder;
  fs::create_directories(folder.path() / "peakgate");
  fs::copy(Frozen("fixtures/results"), folder.path() / "peakgate/results");
  const fs::path output = folder.path() / "report.json";
  EXPECT_TRUE(Ended(
      RunInstalledTool({"report", folder.path(), "--format", "json", "--output", output}), 1));
  const Json reported = ReadJsonFile(output).at("results");
  const std::vector<fs::path> files = FilesNamed(Frozen("fixtures/results"), "*.json");
  ASSERT_EQ(reported.size(), files.size());
  for (const fs::path& file : files) {
    const Json frozen = ReadJsonFile(file);
    EXPECT_TRUE(std::any_of(reported.begin(), reported.end(), [&](Json result) {
      const Json before = result;
      result.update(frozen, /*merge_objects=*/true);
      return result == before;
    })) << file;
  }
}

// A line of the file is a command, a colon and its flags.
TEST(Release01, EveryCommandKeepsItsFlags) {
  for (const std::string& line : Split(ReadFile(Frozen("fixtures/flags.txt")), '\n')) {
    const std::size_t colon = line.find(':');
    const Ran help = RunInstalledTool(Split(line.substr(0, colon) + " --help", ' '));
    EXPECT_TRUE(Ended(help, 0, {"Usage: *peakgate " + line.substr(0, colon)}));
    const Words offered = Split(ReplaceAll(ReplaceAll(help.text, "\n", " "), ",", " "), ' ');
    EXPECT_THAT(offered, testing::IsSupersetOf(Split(line.substr(colon + 1), ' '))) << line;
  }
}

TEST(Release01, EveryVariableIsStillRead) {
  const Consumer project;
  const Variables good = {{"PEAKGATE_BASE", "HEAD"},
                          {"PEAKGATE_TOLERANCE", "0.5"},
                          {"PEAKGATE_BUDGET", "2min"},
                          {"PEAKGATE_FAIL_ON", "inconclusive,no-baseline,missing-device,drift"},
                          {"PEAKGATE_STRICT", "1"},
                          {"PEAKGATE_BASELINES", "records"},
                          {"PEAKGATE_CACHE", project.cache()},
                          {"PEAKGATE_CACHE_LIMIT", "5G"},
                          {"PEAKGATE_REPLAY", "on"}};
  EXPECT_TRUE(Ended(project.Ctest(good), 0));
  for (const auto& [name, value] : good) {
    EXPECT_TRUE(Ended(project.Binary({}, {{name, "~\x01"}}), 1, {name}));
  }
}

}  // namespace
}  // namespace peakgate

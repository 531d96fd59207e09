#include "core/settings/suite_list.h"

#include <gmock/gmock.h>

#include "core/settings/listed_program.h"
#include "core/settings/scratch_project.h"

namespace peakgate {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class SuiteList : public ::testing::Test, public ScratchProject {
 protected:
  std::vector<Suite> List(std::string_view json) const {
    WriteFileAtomically(file(), json);
    return SuitesListedIn(root());
  }

  std::string EntryError(std::string_view entries) const {
    return FileError(fmt::format(R"({{"build": "make", "suites": [{}]}})", entries));
  }
};

TEST_F(SuiteList, APathAloneIsAGoogleTestSuite) {
  const Suite suite = List(R"({"build": "make -j", "suites": ["build/perf"]})").at(0);
  EXPECT_EQ(suite.name, "perf");
  EXPECT_EQ(suite.executable, root() / "build/perf");
  EXPECT_EQ(suite.build_dir, root() / "build");
  EXPECT_EQ(suite.directory, root());
  EXPECT_EQ(suite.build_command, "make -j");
  EXPECT_EQ(suite.kind, "googletest");
  EXPECT_TRUE(List(R"({"tolerance": "5%"})").empty());
}

TEST_F(SuiteList, TheProgramFindsEveryKeyOfItsEntry) {
  const Suite listed = List(R"({"build": "make", "build_dir": "out/", "suites": [{
    "program": "out/a b", "name": "ab", "kind": "google_benchmark", "args": ["--x=1 2"],
    "env": {"THREADS": 2}, "working_dir": "data", "timeout": "2min", "test_filter": "Perf*",
    "labels": ["slow"], "libraries": ["out/liba.so"], "runtime_files": ["data/table"]}]})")
                           .at(0);
  WriteFileAtomically(listed.executable, "");
  DescribeListedProgram(listed);
  const Suite suite = SuiteOf(listed.executable);
  EXPECT_EQ(suite.name, "ab");
  EXPECT_EQ(suite.kind, "google_benchmark");
  EXPECT_TRUE(IsListed(suite));
  EXPECT_EQ(suite.directory, root() / "data");
  EXPECT_EQ(suite.test_filter, "Perf*");
  EXPECT_THAT(suite.arguments, ElementsAre("--x=1 2"));
  EXPECT_THAT(suite.properties, ElementsAre("ENVIRONMENT", "THREADS=2", "TIMEOUT", "120"));
  EXPECT_THAT(suite.labels, testing::Contains("slow"));
  EXPECT_THAT(suite.libraries, ElementsAre(root() / "out/liba.so"));
  EXPECT_THAT(suite.runtime_files, ElementsAre(root() / "data/table"));
}

TEST_F(SuiteList, ACommandNeedsNoBuildAndAShellOnlyForItsSyntax) {
  const std::vector<Suite> suites = List(R"({"setup": "uv sync", "suites": [
    {"name": "a", "command": "PYTHONPATH=src python3 a.py", "metrics": ["cpu TIME"]},
    {"name": "b", "command": "b | wc"}, {"name": "c", "command": ["c d", ""], "args": ["e"]},
    {"kind": "pytest"}]})");
  EXPECT_THAT(suites.at(0).arguments, ElementsAre("python3", "a.py"));
  EXPECT_EQ(DeclaredVariables(suites.at(0)), (Variables{{"PYTHONPATH", "src"}}));
  EXPECT_THAT(suites.at(0).metrics, ElementsAre("CPU time"));
  EXPECT_THAT(suites.at(1).arguments, ElementsAre("/bin/sh", "-c", "b | wc"));
  EXPECT_THAT(suites.at(2).arguments, ElementsAre("c d", "", "e"));
  EXPECT_THAT(suites.at(3).arguments, ElementsAre("python3", "-m", "pytest"));
  EXPECT_EQ(SetupListedIn(root()), "uv sync");
}

TEST_F(SuiteList, AMistakeIsNamedWithItsPlace) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "suites is empty"},
      {R"("perf")", R"(not in the build folder "build"; set "build_dir")"},
      {R"("../perf")", "a relative path within the folder of peakgate.json"},
      {R"("/bin/true")", "a relative path within the folder of peakgate.json"},
      {R"({"name": "a"})", R"(suites[0] lacks a "program")"},
      {R"({"progam": "build/a"})", R"(did you mean "program"?)"},
      {R"({"program": "build/a", "name": "../b"})", "a name of letters"},
      {R"({"program": "build/a", "kind": "catch"})", R"(did you mean "catch2"?)"},
      {R"({"command": "a", "program": "build/a"})", "keep one"},
      {R"x({"command": "a", "rate": "(.)", "cost": "(.)"})x", "is a second pattern"},
      {R"x({"command": "a", "rate": "\b(.)"})x", "as JSON needs"},
      {R"({"kind": "pytest", "reset": "true"})", R"(is not for a suite of the kind "pytest")"},
      {R"({"command": "a", "metrics": ["memory"]})", R"(it must be "peak memory")"},
      {R"({"command": "a"}, {"command": "b"})", "is a second suite named"},
      {R"({"program": "build/a", "args": ["a\nname=b"]})", "one line of text"},
      {R"("build/a", "build/a")", "suites[1] lists a program again"},
      {R"("build/a", "build/b/a")", "is a second suite named"}};
  for (const auto& [entries, message] : cases) {
    EXPECT_THAT(EntryError(entries), testing::AllOf(HasSubstr(file()), HasSubstr(message)));
  }
  EXPECT_THAT(FileError(R"({"build": "make"})"), HasSubstr(R"(build needs "suites")"));
  EXPECT_THAT(FileError(R"({"suites": ["build/a"]})"), HasSubstr(R"(suites[0] needs "build")"));
}

TEST_F(SuiteList, TheBuildMustMakeACompiledProgram) {
  const Suite suite = List(R"({"build": "make", "suites": ["build/perf"]})").at(0);
  const auto error = [&] { return ErrorTextOf([&] { RequireListedFiles(suite); }); };
  EXPECT_THAT(error(), HasSubstr(R"(does not exist after "make")"));
  WriteFileAtomically(suite.executable, "#!/bin/sh\n");
  EXPECT_THAT(error(), HasSubstr("for a wrapper script"));
}

}  // namespace
}  // namespace peakgate

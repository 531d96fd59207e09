#include "core/settings/suite.h"

#include <gmock/gmock.h>

#include "core/system/text.h"
#include "support/error_text.h"

namespace peakgate {
namespace {

using ::testing::HasSubstr;

class SuiteFiles : public ::testing::Test {
 public:
  Suite Read(std::string_view content) const {
    WriteFileAtomically(build / "perf.peakgate", content);
    return ReadSuite(build / "perf.peakgate");
  }

  void Configure(const std::string& generator, const std::string& build_type) const {
    WriteFileAtomically(build / "CMakeCache.txt",
                        fmt::format("CMAKE_BUILD_TYPE-STRINGS:INTERNAL=Other\n"
                                    "CMAKE_BUILD_TYPE:STRING={}\nCMAKE_GENERATOR:INTERNAL={}\n",
                                    build_type, generator));
  }

  void Add(const std::string& configuration, const std::string& name) const {
    WriteFileAtomically(build / "peakgate/suites" / configuration / (name + ".peakgate"),
                        fmt::format("name={}\nexecutable=/bin/{}\n", name, name));
  }

  std::string Names(const std::string& configuration = "") const {
    std::vector<std::string> names;
    for (const Suite& suite : SuitesIn(build, configuration)) names.push_back(suite.name);
    return Join(names, " ");
  }

  TemporaryFolder folder;
  fs::path build = folder.path();
};

TEST_F(SuiteFiles, ValuesStayAsWrittenAndUnknownKeysPass) {
  const Suite suite = Read(
      "name=perf\r\nexecutable=/my build/perf\nsource_dir=/src\nbuild_dir=/my build\n"
      "cmake=/bin/cmake\nconfiguration=Release\ncompiler=GNU 12.2.0\nflags=-DA=\"b;c\" \n"
      "test_filter=*Perf*\nclient=/lib/cmake\nfrom_a_later_version=1\n\nno key\n"
      "label=a\nlabel=b\nargument=--size=3\nruntime_file=/plugins\nlibrary=/lib.so");
  EXPECT_EQ(suite.name, "perf");
  EXPECT_EQ(suite.executable, "/my build/perf");
  EXPECT_EQ(suite.source_dir, "/src");
  EXPECT_EQ(suite.build_dir, "/my build");
  EXPECT_EQ(suite.cmake, "/bin/cmake");
  EXPECT_EQ(suite.configuration, "Release");
  EXPECT_EQ(suite.compiler, "GNU 12.2.0");
  EXPECT_EQ(suite.flags, "-DA=\"b;c\" ");
  EXPECT_EQ(suite.test_filter, "*Perf*");
  EXPECT_EQ(suite.client, "/lib/cmake");
  EXPECT_EQ(Join(suite.labels, "|"), "a|b");
  EXPECT_EQ(Join(suite.arguments, "|"), "--size=3");
  EXPECT_EQ(suite.runtime_files, std::vector<fs::path>{"/plugins"});
  EXPECT_EQ(suite.libraries, std::vector<fs::path>{"/lib.so"});
}

TEST_F(SuiteFiles, OnlyPropertiesKeepEmptyValues) {
  const Suite suite = Read(
      "name=a\nexecutable=/a\nconfiguration=\nlabel=\nargument=\nlibrary=\nruntime_file=\n"
      "property=ENVIRONMENT\nproperty=\nproperty=TIMEOUT\nproperty=9\n");
  EXPECT_EQ(Join(suite.properties, "|"), "ENVIRONMENT||TIMEOUT|9");
  EXPECT_TRUE(suite.labels.empty());
  EXPECT_TRUE(suite.arguments.empty());
  EXPECT_TRUE(suite.libraries.empty());
  EXPECT_TRUE(suite.runtime_files.empty());
}

TEST_F(SuiteFiles, NameAndExecutableAreRequired) {
  EXPECT_THAT(ErrorTextOf([&] { Read("name=\nexecutable=/a"); }),
              HasSubstr("perf.peakgate: lacks the suite's name"));
  EXPECT_THAT(ErrorTextOf([&] { Read("name=a"); }), HasSubstr("lacks the suite's executable"));
}

TEST_F(SuiteFiles, BinaryWithoutAFileIsItsOwnSuite) {
  const Suite bare = SuiteOf(build / "perf.v2");
  EXPECT_EQ(bare.name, "perf.v2");
  EXPECT_EQ(bare.executable, build / "perf.v2");
  EXPECT_EQ(bare.source_dir, fs::current_path());
  EXPECT_EQ(bare.build_dir, fs::current_path());
  WriteFileAtomically(build / "perf.v2.peakgate", "name=target\nexecutable=/a\n");
  EXPECT_EQ(SuiteOf(build / "perf.v2").name, "target");
}

TEST_F(SuiteFiles, BuildTypeDecidesAmongStaleFolders) {
  Add("default", "plain");
  Add("Debug", "slow");
  Add("Release", "b");
  Add("Release", "a-b");
  Add("Release", "a");
  Configure("Ninja", "Release");
  EXPECT_EQ(Names(), "a a-b b");
  EXPECT_EQ(Names("release"), "a a-b b");
  EXPECT_THAT(ErrorTextOf([&] { Names("Debug"); }), HasSubstr("configured as Release, not Debug"));
  Configure("Unix Makefiles", "");
  EXPECT_EQ(Names(), "plain");
}

TEST_F(SuiteFiles, LoneStaleFolderIsNotUsed) {
  Add("Debug", "slow");
  Configure("Ninja", "Release");
  EXPECT_THAT(ErrorTextOf([&] { Names(); }), HasSubstr("no suite for the configuration Release"));
}

TEST_F(SuiteFiles, BuildTypeSetOutsideTheCacheIsFound) {
  Add("Release", "fast");
  Configure("Ninja", "");
  EXPECT_EQ(Names(), "fast");
}

TEST_F(SuiteFiles, SeveralConfigurationsNeedAChoice) {
  Configure("Ninja Multi-Config", "");
  Add("Release", "fast");
  EXPECT_EQ(Names(), "fast");
  Add("Debug", "slow");
  EXPECT_THAT(ErrorTextOf([&] { Names(); }), HasSubstr("Debug, Release; choose one"));
  EXPECT_EQ(Names("Debug"), "slow");
  Configure("Ninja Multi-Config", "Release");
  EXPECT_EQ(Names(), "fast");
}

TEST_F(SuiteFiles, FolderWithoutABuildOrASuiteSaysWhich) {
  EXPECT_THAT(ErrorTextOf([&] { Names(); }), HasSubstr("not a CMake build folder"));
  Configure("Ninja", "Release");
  EXPECT_THAT(ErrorTextOf([&] { Names(); }), HasSubstr("call peakgate_add_suite"));
}

}  // namespace
}  // namespace peakgate

#include "store/records/environment.h"

#include "examples.h"

namespace peakgate {
namespace {

Environment BuiltAs(const std::string& configuration, const std::string& flags) {
  return DescribeEnvironment({.configuration = configuration, .flags = flags}, {}, {});
}

TEST(Environment, KeepsTuningVariablesAndNoOthers) {
  const Variables tuning = {{"MALLOC_ARENA_MAX", "2"},
                            {"MKL_DOMAIN_NUM_THREADS", "MKL_DOMAIN_ALL=1, MKL_DOMAIN_BLAS=4"},
                            {"OMP_SCHEDULE", "nonmonotonic:dynamic,4"},
                            {"OPENBLAS_CORETYPE", "SkylakeX"}};
  Variables all = tuning;
  for (const char* name : {"LD_PRELOAD", "GLIBC_TUNABLES", "PATH", "API_TOKEN", "OMP_PLACES",
                           "OMP_PROC_BIND", "GOMP_CPU_AFFINITY", "KMP_AFFINITY", "MALLOC_TRACE",
                           "OMP_TOOL_LIBRARIES", "CUDA_VISIBLE_DEVICES", "omp_num_threads"}) {
    all[name] = "1";
  }
  EXPECT_EQ(TuningVariables(all), tuning);
}

TEST(Environment, DropsValuesThatCouldBePathsOrCommands) {
  for (const char* value : {"/lib/x", "x.so", "$(id)", "1;id", "1\nA=b", "~", ""}) {
    EXPECT_THAT(TuningVariables({{"OMP_NUM_THREADS", value}}), IsEmpty()) << value;
  }
  EXPECT_THAT(TuningVariables({{"OMP_NUM_THREADS", std::string(129, '1')}}), IsEmpty());
}

TEST(Environment, OldSideGetsRecordedTuningAndTodaysPlacement) {
  EXPECT_EQ(WithTuningVariables(
                {{"OMP_NUM_THREADS", "1"}, {"MKL_NUM_THREADS", "1"}, {"OMP_PLACES", "cores"}},
                {{"OMP_NUM_THREADS", "8"}, {"OMP_PLACES", "threads"}, {"LD_PRELOAD", "x"}}),
            (Variables{{"OMP_NUM_THREADS", "8"}, {"OMP_PLACES", "cores"}}));
}

TEST(Environment, FlagsDoNotDependOnWhereTheProjectLies) {
  const Suite suite{
      .source_dir = "/a/p", .build_dir = "/a/p/out", .flags = "-I/a/p/i -I/a/p/out/g"};
  EXPECT_EQ(DescribeEnvironment(suite, {}, {}).flags, "-I<source>/i -I<build>/g");
}

TEST(Environment, ProjectAtTheRootFolderDoesNotOwnTheSystem) {
  EXPECT_FALSE(BelongsToProject("/usr/lib/libm.so.6", {.source_dir = "/", .build_dir = "/"}));
}

TEST(Environment, DependencyUpgradeNamesTheLibrary) {
  const TemporaryFolder folder;
  const fs::path link = folder.path() / "lib/libblas.so.3";
  const Suite suite{.source_dir = folder.path() / "src", .build_dir = folder.path() / "build"};
  WriteFileAtomically(suite.build_dir / "libown.so", "own");
  const auto install = [&](const std::string& file, const std::string& content) {
    WriteFileAtomically(link.parent_path() / file, content);
    fs::remove(link);
    fs::create_symlink(file, link);
    return DescribeEnvironment(suite, {link, suite.build_dir / "libown.so", "linux-vdso.so.1"}, {});
  };
  const Environment recorded = install("libblas.so.3.1", "one");
  EXPECT_EQ(recorded.libraries.size(), 1);
  EXPECT_THAT(Differences(recorded, install("libblas.so.3.1", "one")), IsEmpty());
  EXPECT_EQ(Differences(recorded, install("libblas.so.3.2", "two")).at(0).text,
            "libblas.so.3 was libblas.so.3.1, is libblas.so.3.2");
  EXPECT_EQ(Differences(recorded, install("libblas.so.3.1", "patched")).at(0).text,
            "libblas.so.3 is another build of libblas.so.3.1");
  EXPECT_THAT(Differences(recorded, {}), IsEmpty());
}

TEST(Environment, DifferencesSayWhatWasAndWhatIs) {
  std::vector<std::string> texts;
  for (const Difference& difference : Differences(
           {.compiler = "GNU 12", .flags = "-g -O3", .variables = {{"OMP_NUM_THREADS", "8"}}},
           {.compiler = "GNU 13", .flags = "-g -O1", .variables = {{"MKL_CBWR", "AVX"}}})) {
    texts.push_back(difference.text);
  }
  EXPECT_THAT(texts, ElementsAre("MKL_CBWR was unset, is AVX", "OMP_NUM_THREADS was 8, is unset",
                                 "the compiler was GNU 12, is GNU 13",
                                 "the flags lost -O3 and gained -O1"));
}

TEST(Environment, WhatWasCompiledComesFirstAndWhatIsUnknownIsNotCompared) {
  std::vector<std::string> texts;
  for (const Difference& difference : Differences(
           {.compiler = "GNU 12", .instruction_set = "AVX2", .container = "Docker"},
           {.compiler = "GNU 13", .instruction_set = "SSE2", .blas = "MKL", .container = "none"})) {
    texts.push_back(difference.text);
  }
  EXPECT_THAT(texts, ElementsAre("the instruction set was AVX2, is SSE2",
                                 "the compiler was GNU 12, is GNU 13",
                                 "the container was Docker, is none"));
}

TEST(Environment, BuildThatDoesNotTellItsCompilerHasNotLostItsFlags) {
  EXPECT_THAT(Differences({.compiler = "GNU 12", .flags = "-O3"}, {}), testing::IsEmpty());
}

TEST(Environment, DebugOrInstrumentedBuildIsNotComparedWithRelease) {
  const Environment release = BuiltAs("Release", "-O3");
  EXPECT_EQ(BuildMismatch(release, BuiltAs("Debug", "-g")),
            "the record is a Release build, this is a Debug build");
  EXPECT_THAT(BuildMismatch(BuiltAs("DEBUG", ""), release), HasSubstr("record is a DEBUG build"));
  EXPECT_THAT(BuildMismatch(release, BuiltAs("Release", "-O3 -fsanitize=undefined,address")),
              HasSubstr("with address,undefined instrumentation"));
  EXPECT_THAT(BuildMismatch(release, BuiltAs("Release", "--coverage")), HasSubstr("coverage"));
}

TEST(Environment, LostOptimisationIsStillCompared) {
  const Environment release = BuiltAs("Release", "-O3");
  EXPECT_EQ(BuildMismatch(release, BuiltAs("Release", "-O0")), "");
  EXPECT_EQ(BuildMismatch(release, BuiltAs("", "")), "");
  EXPECT_EQ(BuildMismatch(release, BuiltAs("RelWithDebInfo", "-O2 -g")), "");
  EXPECT_EQ(BuildMismatch(release, BuiltAs("Release", "-fsanitize=address -fno-sanitize=all")), "");
}

}  // namespace
}  // namespace peakgate

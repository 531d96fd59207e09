// What cannot have changed is not timed. A wrong skip would be a silent pass.

#include "core/system/content_hash.h"
#include "end_to_end/consumer.h"
#include "main_build.h"

namespace peakgate {
namespace {

void StartSkipping(Consumer& project) {
  project.Set("PEAKGATE_SKIP_UNCHANGED", "on");
  project.repository().Commit();
  project.Start();
}

TEST(Unchanged, PassesUntimedUntilAVariableAFileOrAConstantChanges) {
  Consumer project({.engine = {.tests = "Run RelativeFile DataFile Globs Shell"},
                    .suites = "peakgate_add_suite(perf SOURCES ${engine_suite} LIBRARIES engine\n"
                              "  PROPERTIES WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})",
                    .start = false});
  const fs::path elsewhere = project.repository().outside() / "steps";
  WriteFileAtomically(elsewhere, "2000");
  project.Set("ENGINE_DATA", elsewhere);
  project.Write("steps.txt", "2000");
  StartSkipping(project);
  const std::string fast = project.Accept();
  project.Write("README", "docs");
  project.Commit();
  const auto judge = [&](const Variables& variables, const std::string& test = "Engine.Run") {
    project.Ctest(variables, {"-R", test});
    return project.Judgement(test);
  };

  EXPECT_TRUE(Ended(project.Ctest({{"UNRELATED", "1"}}), 0, {"Engine.Run is unchanged since"}));
  for (const char* test : {"Engine.Run", "Engine.RelativeFile", "Engine.DataFile"}) {
    EXPECT_EQ(project.Judgement(test), "pass unchanged " + fast);
  }

  // The folder that it lists has new files.
  EXPECT_EQ(project.Judgement("Engine.Globs"), "pass snapshot " + fast);
  EXPECT_EQ(project.Judgement("Engine.Shell"), "pass snapshot " + fast);
  const Result result = project.ResultOf();
  EXPECT_GT(ByName(result.figures).at("seconds"), 0);
  EXPECT_EQ(ByName(result.figures).at("seconds_from_record"), 1);
  EXPECT_FALSE(result.figures.ratio.value);

  // The first is one that only this workload's own code reads.
  const Variables doubts = {{"ENGINE_CRASHES_AT", "1"},
                            {"MKL_NUM_THREADS", "1"},
                            {"PEAKGATE_FAIL_ON", "drift"},
                            {"PEAKGATE_SKIP_UNCHANGED", "off"}};
  for (const auto& variable : doubts) {
    judge({variable});
    EXPECT_EQ(project.ResultOf().baseline.value().method, "snapshot") << variable.first;
  }
  EXPECT_EQ(judge({{"OMP_SCHEDULE", "dynamic"}}), "fail snapshot " + fast);

  WriteFileAtomically(elsewhere, "2001");
  EXPECT_EQ(judge({}, "Engine.DataFile"), "pass snapshot " + fast);
  project.Write("steps.txt", "9000");
  EXPECT_EQ(judge({}, "Engine.RelativeFile"), "fail snapshot " + fast);
  EXPECT_EQ(judge({}), "pass unchanged " + fast);

  project.Commit({.steps = kSlowSteps, .tests = "Run RelativeFile DataFile"});
  EXPECT_EQ(judge({}), "fail snapshot " + fast);
}

TEST(Unchanged, NeedsNoOldBinaryAndOverlooksABuildIdAndDebugPaths) {
  const auto with_debug_path = [](const std::string& path) {
    return Plan{
        .library =
            Plan().library +
            "\ntarget_compile_options(engine PRIVATE -g \"-fdebug-prefix-map=${CMAKE_SOURCE_DIR}=" +
            path +
            "\")\nadd_link_options(LINKER:--build-id=uuid)\n"
            "target_link_options(engine PRIVATE LINKER:--build-id=uuid)",
        .start = false};
  };
  Consumer project(with_debug_path("/here"));
  StartSkipping(project);
  const std::string fast = project.Accept();
  const std::string library = HashFile(project.build() / "libengine.so");
  const std::string program = HashFile(project.build() / "perf");
  project.Commit();
  project.repository().Git({"switch", "--create", "topic"});
  project.WriteLists(with_debug_path("/a/longer/path/on/another/runner"));
  project.Commit();
  ASSERT_NE(HashFile(project.build() / "libengine.so"), library);
  ASSERT_NE(HashFile(project.build() / "perf"), program);
  project.EmptyCache();

  const Ran ran = project.Ctest({{"PEAKGATE_FAIL_ON", "no-replay"}});
  EXPECT_TRUE(Ended(ran, 0));
  EXPECT_EQ(ran.StatusOf("peakgate.rebuild.perf"), "absent");
  EXPECT_EQ(project.Judgement(), "pass unchanged " + fast);

  // The base revision only added the record.
  project.Ctest({{"PEAKGATE_BASE", "main"}});
  EXPECT_EQ(project.Judgement(),
            "pass unchanged " + project.repository().Git({"rev-parse", "main"}));
}

TEST(Unchanged, GoingBackToTheRecordedCodeIsJudgedAgainstAFasterBase) {
  Consumer project({.engine = {.steps = kSlowSteps}, .start = false});
  StartSkipping(project);
  project.Accept();
  project.Commit();
  const std::string base = project.Commit({});
  project.repository().Git({"switch", "--create", "topic"});
  project.Commit({.steps = kSlowSteps});
  EXPECT_TRUE(Ended(project.Tool({"run"}, {{"PEAKGATE_BASE", "main"}}), 1));
  EXPECT_EQ(project.Judgement(), "fail rebuild " + base);
}

TEST(Unchanged, AnotherBuildOfAnInstalledLibraryOrPluginIsMeasured) {
  Consumer project({.library = "set(installed $ENV{INSTALLED}/libengine.so)",
                    .suites = "peakgate_add_suite(perf SOURCES ${engine_suite} LIBRARIES "
                              "${installed} ${CMAKE_DL_LIBS})",
                    .start = false});
  const fs::path folder = project.repository().outside();
  const auto install = [&](const char* name, int steps) {
    project.WriteEngine({.steps = steps, .tests = "Run Plugin"}, folder / "source");
    project.Must({kCxxCompiler, "-O2", "-shared", "-fPIC", "-Wl,-Bsymbolic",
                  folder / "source/engine.cc", "-o", folder / name});
  };
  install("libengine.so", kFastSteps);
  install("plugin.so", kFastSteps);
  project.Set("INSTALLED", folder);
  project.Set("ENGINE_PLUGIN", folder / "plugin.so");
  StartSkipping(project);
  const std::string fast = project.Accept();

  install("plugin.so", kSlowSteps);
  project.Tool({"run"});
  EXPECT_EQ(project.Judgement("Engine.Run"), "pass unchanged " + fast);
  EXPECT_EQ(project.Judgement("Engine.Plugin"), "fail snapshot " + fast);
  install("libengine.so", kSlowSteps);
  project.Tool({"run", "--tests", "*.Run"});
  EXPECT_EQ(project.Judgement("Engine.Run"), "fail snapshot " + fast);
}

}  // namespace
}  // namespace peakgate

// The main job.

#include "core/system/text.h"
#include "end_to_end/consumer.h"
#include "machine/cpu/facts.h"
#include "main_build.h"

namespace peakgate {
namespace {

TEST(Gate, SlowCommitFailsUntilRecorded) {
  const Consumer project;
  const std::string fast = project.Accept();
  Ran ran = project.Ctest({}, {"-L", "perf"});
  EXPECT_TRUE(Ended(ran, 0, {"with itself"}));
  EXPECT_EQ(ran.StatusOf("perf.Engine.Run"), "Passed");
  EXPECT_EQ(project.Judgement(), "pass snapshot " + fast);

  project.Commit({.steps = kSlowSteps});
  ran = project.Ctest({}, {"-L", "perf"});
  EXPECT_EQ(project.Judgement(), "fail snapshot " + fast);
  const Result result = project.ResultOf();
  EXPECT_EQ(result.baseline.value().distance, 1);
  EXPECT_GT(ByName(result.figures).at("ratio_low"), 1.5);
  EXPECT_TRUE(Ended(ran, kCtestFailed,
                    {"Engine.Run is slower*" + FormatChange(ByName(result.figures).at("ratio")),
                     FormatChange(ByName(result.figures).at("ratio_low")) + "*" +
                         FormatChange(ByName(result.figures).at("ratio_high")),
                     fast.substr(0, 10), "peakgate record"}));
  EXPECT_TRUE(Ended(ran, kCtestFailed, {"cause*[slower-function]", "files*engine_settings.h"}));
  EXPECT_TRUE(Ended(project.Tool({"report"}), 1, {"Engine.Run*fail", "FAILED"}));

  const std::string slow = project.Accept();
  project.Commit();
  ran = project.Ctest({}, {"-L", "perf"});
  EXPECT_TRUE(Ended(ran, 0));
  EXPECT_EQ(ran.Count("with itself"), 0) << ran;
  EXPECT_EQ(project.Judgement(), "pass snapshot " + slow);
  EXPECT_TRUE(Ended(project.Tool({"report"}), 0, {"PASSED"}));
}

TEST(Gate, GainIsImprovedOnEveryRunUntilRecorded) {
  const Consumer project({.engine = {.steps = 16 * kFastSteps}});
  const std::string slow = project.Accept();
  for (const int steps : {kFastSteps, 4 * kFastSteps}) {
    project.Commit({.steps = steps});
    const Ran ran = project.Ctest();
    EXPECT_TRUE(Ended(ran, 0, {"peakgate record"}));
    EXPECT_EQ(ran.StatusOf("perf.Engine.Run"), "Passed");
    EXPECT_EQ(project.Judgement(), "improved snapshot " + slow);
  }
}

TEST(Gate, SlowerDependencyOrTuningFailsAnUnchangedCommitAndIsNamed) {
  Consumer project({.start = false});
  const fs::path vendor = project.repository().outside() / "vendor";
  const auto install = [&](int steps) {
    project.WriteEngine({.steps = steps}, vendor);
    project.Must({kCxxCompiler, "-std=c++17", "-O2", "-shared", "-fPIC", "-Wl,-soname,libvendor.so",
                  vendor / "engine.cc", "-o", vendor / "libvendor.so"});
  };
  install(kFastSteps);
  project.WriteLists({.library = "add_library(engine SHARED IMPORTED)\n"
                                 "set_property(TARGET engine PROPERTY IMPORTED_LOCATION [[" +
                                 (vendor / "libvendor.so").string() + "]])"});
  project.repository().Commit();
  project.Start();
  const std::string commit = project.Accept();

  EXPECT_TRUE(
      Ended(project.Ctest({{"OMP_SCHEDULE", "dynamic"}}), kCtestFailed,
            {"cause*librar*variable*[environment-changed]", "OMP_SCHEDULE was unset, is dynamic"}));
  EXPECT_EQ(project.Judgement(), "fail snapshot " + commit);

  install(kSlowSteps);
  EXPECT_TRUE(
      Ended(project.Ctest(), kCtestFailed,
            {"cause*librar*variable*[environment-changed]", "another build of libvendor.so"}));
  EXPECT_EQ(project.Judgement(), "fail snapshot " + commit);
}

TEST(Gate, DebugBuildIsNotComparedWithReleaseRecord) {
  Consumer project;
  project.Accept();
  project.Configure(project.source(), project.build(), {"-DCMAKE_BUILD_TYPE=Debug"});
  const Ran ran = project.Ctest();
  EXPECT_TRUE(Ended(ran, 0, {"a Release build*a Debug build"}));
  EXPECT_EQ(ran.StatusOf("perf.Engine.Run"), "Skipped");
  EXPECT_EQ(project.Judgement(), "no-baseline");
  EXPECT_TRUE(Ended(project.Tool({"record"}), 2, {"a Debug build*--allow-unoptimized"}));
  EXPECT_TRUE(Ended(project.Tool({"record", "--allow-unoptimized"}), 0));
}

TEST(Gate, UndeclaredCoreCountThatFellFails) {
  if (HostMachine().usable_cores < 2) GTEST_SKIP() << "one core";
  const Consumer project({.engine = {.tests = "Cores", .threads = 2}});
  project.Accept();
  EXPECT_TRUE(Ended(project.Ctest(), 0));
  project.Commit({.tests = "Cores", .threads = 1});
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed, {"Engine.Cores*1 core*2", "[lost-threads]"}));
  EXPECT_TRUE(Ended(project.Ctest({{"PEAKGATE_BASE", "HEAD"}, {"PEAKGATE_REPLAY", "off"}}),
                    kCtestFailed, {"Engine.Cores*1 core*2"}));
}

TEST(Gate, RuntimeFilesAreReplayedFromSnapshotAndRebuild) {
  const Engine engine{.tests = "Plugin DataFile"};
  Consumer project({.engine = engine,
                    .suites = R"(
add_library(plugin MODULE plugin/engine.cc)
target_link_options(plugin PRIVATE -Wl,-Bsymbolic)
peakgate_add_suite(perf SOURCES ${engine_suite} LIBRARIES engine ${CMAKE_DL_LIBS}
  RUNTIME_FILES $<TARGET_FILE:plugin> "${CMAKE_SOURCE_DIR}/data"))",
                    .start = false});
  project.Set("ENGINE_PLUGIN", project.build() / "libplugin.so");
  project.Set("ENGINE_DATA", project.source() / "data/steps.txt");
  const auto commit = [&](int steps) {
    project.WriteEngine({.steps = steps}, "plugin");
    project.Write("data/steps.txt", std::to_string(steps));
    project.repository().Commit();
  };
  commit(kFastSteps);
  project.Start();
  const std::string fast = project.Accept();
  commit(kSlowSteps);
  project.Build();
  for (const char* method : {"fail snapshot ", "fail rebuild "}) {
    const Ran ran = project.Ctest();
    EXPECT_EQ(project.Judgement("Engine.Plugin"), method + fast) << ran;
    EXPECT_EQ(project.Judgement("Engine.DataFile"), method + fast) << ran;
    project.EmptyCache();
  }
}

TEST(Gate, DecimalCommaLocaleChangesNothing) {
  Consumer project;
  const fs::path locales = project.repository().outside();
  if (!fs::exists("/usr/share/i18n/locales/de_DE")) GTEST_SKIP() << "no locale sources";
  project.Must({"localedef", "-i", "de_DE", "-f", "ISO-8859-1", locales / "de_DE"});
  project.Set("LOCPATH", locales);
  project.Set("ASAN_OPTIONS", "detect_leaks=0");  // glibc's newlocale leaks its copy of LOCPATH
  project.Set("LC_ALL", "de_DE");
  project.Set("ENGINE_USES_LOCALE", "1");
  project.Set("PEAKGATE_TOLERANCE", "0.5");
  const std::string fast = project.Accept();
  EXPECT_TRUE(Ended(project.Ctest(), 0, {"one half is 0,5"}));
  EXPECT_EQ(project.Judgement(), "pass snapshot " + fast);
  project.Commit({.steps = kSlowSteps});
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed, {"50%"}));
  EXPECT_EQ(project.Judgement(), "fail snapshot " + fast);
  EXPECT_TRUE(
      Ended(project.Tool({"baselines", "list"}, {{"LC_ALL", "C"}}), 0, {fast.substr(0, 10)}));
}

}  // namespace
}  // namespace peakgate

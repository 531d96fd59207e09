// The verdict is on the total that a user pays, and on no one layout.

#include <fmt/format.h>

#include "end_to_end/consumer.h"

namespace peakgate {
namespace {

// The engine, with `body` as its call.
void WriteCall(const Consumer& project, const std::string& before, const std::string& body) {
  project.Write("call.cc", fmt::format(R"(#include <malloc.h>
#include <atomic>
#include <thread>
#include <vector>
#include "engine.h"
{}
std::uint64_t EngineRun() {{ {} }}
)",
                                       before, body));
}

// The engine's own EngineRun makes way for that of a further source.
Plan PlanWith(const std::string& kind, const std::string& source, const std::string& lines = "") {
  return {.library = fmt::format("add_library(engine {} engine.cc {})\n"
                                 "set_source_files_properties(engine.cc PROPERTIES "
                                 "COMPILE_DEFINITIONS EngineRun=Unused)\n{}",
                                 kind, source, lines),
          .start = false};
}

void Begin(Consumer& project) {
  project.repository().Commit();
  project.Start();
  project.Accept();
}

TEST(Total, ARareStallASlowFirstCallAndALostMalloptFail) {
  Consumer project(PlanWith("STATIC", "call.cc"));
  const std::string tuned = "const int kTuned = mallopt(M_TRIM_THRESHOLD, 64 << 20);";
  const std::string send =
      "std::vector<char> a(99000), b(99000), c(99000), d(99000);"
      "asm volatile(\"\" : : \"r\"(a.data()), \"r\"(b.data()), \"r\"(c.data()), \"r\"(d.data()));"
      "return EngineSpin(2000);";
  WriteCall(project, tuned, send);
  Begin(project);

  WriteCall(project, tuned, "static int n; if (++n % 3000 == 0) EngineSpin(60000000);" + send);
  project.Commit();
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed, {"is slower", "stalls"}));

  // On one CPU this is a wait for that CPU, but not the machine's.
  WriteCall(project, tuned,
            "static int n; if (++n % 3000 == 0) { std::atomic<bool> done{false};"
            "std::thread helper([&] { EngineSpin(60000000); done = true; });"
            "while (!done) std::this_thread::yield(); helper.join(); }" +
                send);
  project.Commit();
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed, {"is slower", "stalls"}));

  WriteCall(project, tuned, "static const auto kOnce = EngineSpin(20000000);" + send);
  project.Commit();
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed, {"has a slower first call", "EngineSpin"}));
#if !defined(__SANITIZE_ADDRESS__)
  WriteCall(project, "", send);
  project.Commit();
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed, {"is slower", "page faults"}));
#endif
}

TEST(Total, ASlowProcessFailsWithItsFunction) {
  Consumer project(PlanWith("STATIC", "call.cc"));
  WriteCall(project, "", "return EngineSpin(20000);");
  Begin(project);
  const TemporaryFolder folder;
  WriteCall(project,
            fmt::format(R"(#include <fstream>
bool IsEveryFourthProcess() {{
  std::ofstream log("{}/log", std::ios::app);
  return (log << '.' << std::flush).tellp() % 4 == 0;
}}
[[gnu::noinline]] void Rehash() {{ for (int i = 0; i < 3000000; ++i) asm volatile(""); }})",
                        folder.path().native()),
            "static const bool kIsSlow = IsEveryFourthProcess(); if (kIsSlow) Rehash();"
            "return EngineSpin(20000);");
  project.Commit();
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed, {"is slower", "cause*Rehash"}));
}

// Like a loop on some CPUs, it is slower at some addresses; unlike one, on all of them.
void WriteWalk(const Consumer& project, int offset, int rounds, int every = 1) {
  project.Write("walk.cc", fmt::format(R"(#include <cstdint>
#include "engine.h"
#ifdef __clang__
#define no_reorder used
#endif
[[gnu::aligned(64), gnu::no_reorder]] void Unrelated() {{ asm volatile(".fill {},1,0"); }}
int rounds = {}, every = {}, calls = 0;
[[gnu::no_reorder]] std::uint64_t EngineRun() {{
  auto state = reinterpret_cast<std::uintptr_t>(&EngineRun);
  asm volatile("" : "+r"(state));
  const int walk = ++calls % every == 0 ? every * (state % 64 < 32 ? 10 : 22) : 1;
  for (int i = rounds * walk; i > 0; --i) state = (state ^ state >> 7) * 99;
  return state;
}}
)",
                                       offset, rounds, every));
}

TEST(Layouts, MovedCodeDoesNotFailAndASlowdownBesideItDoes) {
  for (const std::string kind : {"STATIC", "SHARED"}) {
    Consumer project(
        PlanWith(kind, "walk.cc",
                 "set_source_files_properties(walk.cc PROPERTIES COMPILE_OPTIONS -Os)\n"
                 "target_link_options(engine PUBLIC LINKER:-Map=link.map)"));
    WriteWalk(project, 0, 300);
    Begin(project);

    WriteWalk(project, 36, 300);
    project.Commit();
    const auto linked = fs::last_write_time(project.build() / "link.map");
    EXPECT_TRUE(Ended(project.Ctest(), 0, {"layouts*EngineRun has", "[code-moved]"})) << kind;
    EXPECT_EQ(fs::last_write_time(project.build() / "link.map"), linked);
    if (kind == "SHARED") continue;

    WriteWalk(project, 100, 360);
    project.Commit();
    const Ran slower = project.Ctest({{"PEAKGATE_TOLERANCE", "5%"}});
    EXPECT_TRUE(Ended(slower, kCtestFailed, {"is slower", "layouts*EngineRun has"}));
    EXPECT_EQ(slower.Count("[code-moved]"), 0);
  }
}

TEST(Layouts, ALuckyMoveIsNoGainAndHidesNoSlowdown) {
  Consumer project(PlanWith("SHARED", "walk.cc",
                            "set_source_files_properties(walk.cc PROPERTIES COMPILE_OPTIONS -Os)"));
  WriteWalk(project, 36, 300);
  Begin(project);

  WriteWalk(project, 0, 300);
  project.Commit();
  const Ran moved = project.Ctest();
  EXPECT_TRUE(Ended(moved, 0, {"is within", "layouts*EngineRun has"}));
  EXPECT_EQ(moved.Count("[code-moved]"), 0);

  WriteWalk(project, 0, 450);
  project.Commit();
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed,
                    {"is slower", "As they were built, the time is -", "cause*EngineRun"}));
}

// Like a file with unlucky physical pages, the library that the build made is slower than any copy.
void WriteUnlucky(const Consumer& project, int as_built, int elsewhere) {
  WriteCall(project,
            fmt::format(R"(#include <dlfcn.h>
#include <filesystem>
int rounds[] = {{{}, {}}};
int Rounds() {{
  Dl_info own;
  dladdr(rounds, &own);
  return rounds[std::filesystem::equivalent(std::filesystem::path(own.dli_fname).parent_path(), "{}")];
}}
const int kRounds = Rounds();)",
                        elsewhere, as_built, project.build().string()),
            "return EngineSpin(kRounds);");
}

TEST(Layouts, OneUnluckyFileDoesNotFailAndASmallSlowdownInEveryCopyDoes) {
  Consumer project(PlanWith("SHARED", "call.cc"));
  WriteUnlucky(project, 10000, 10000);
  Begin(project);
  const Variables tight = {{"PEAKGATE_TOLERANCE", "2%"}};

  WriteUnlucky(project, 10600, 10000);
  project.Commit();
  EXPECT_TRUE(Ended(project.Ctest(tight), 0, {"layouts*other memory pages", "[code-moved]"}));

  WriteUnlucky(project, 10600, 10600);
  project.Commit();
  EXPECT_TRUE(Ended(project.Ctest(tight), kCtestFailed, {"is slower"}));
}

TEST(Layouts, AStallThatOnlyMovedDoesNotFail) {
  Consumer project(PlanWith("SHARED", "walk.cc",
                            "set_source_files_properties(walk.cc PROPERTIES COMPILE_OPTIONS -Os)"));
  WriteWalk(project, 0, 1000, 500);
  Begin(project);
  WriteWalk(project, 36, 1000, 500);
  project.Commit();
  EXPECT_TRUE(Ended(project.Ctest(), 0, {"layouts*EngineRun has", "[code-moved]"}));
}

TEST(Layouts, MovedCodeDoesNotFailUnderLinkTimeOptimisation) {
  Consumer project(PlanWith("SHARED", "walk.cc",
                            "set_source_files_properties(walk.cc PROPERTIES COMPILE_OPTIONS -Os)\n"
                            "target_compile_options(engine PRIVATE -flto)\n"
                            "target_link_options(engine PRIVATE -flto)"));
  WriteWalk(project, 0, 300);
  Begin(project);
  WriteWalk(project, 36, 300);
  project.Commit();
  EXPECT_TRUE(Ended(project.Ctest(), 0, {"layouts*EngineRun has", "[code-moved]"}));
}

}  // namespace
}  // namespace peakgate

// This file is compiled once, so the engine says which of these tests a commit has.

#include <dlfcn.h>
#include <glob.h>
#include <peakgate/peakgate.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <locale>
#include <map>
#include <sstream>
#include <thread>
#include <utility>

#include "engine.h"
#include "second_thread.h"

namespace {

using peakgate::Workload;

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void Gate() {
  if (!Variable("ENGINE_USES_LOCALE").empty()) {
    std::locale::global(std::locale(""));
    std::printf("one half is %.1f\n", 0.5);
  }
  EXPECT_NO_REGRESSION(Workload([] { return EngineRun(); }));
}

void GateStepsIn(const std::string& file) {
  int steps = 0;
  ASSERT_TRUE(std::ifstream(file) >> steps) << file;
  EXPECT_NO_REGRESSION(Workload([&] { return EngineSpin(steps); }));
}

void GatePlugin() {
  void* plugin = ::dlopen(Variable("ENGINE_PLUGIN").c_str(), RTLD_NOW);
  ASSERT_NE(plugin, nullptr) << ::dlerror();
  auto* run = reinterpret_cast<decltype(&EngineRun)>(::dlsym(plugin, "EngineRun"));
  EXPECT_NO_REGRESSION(Workload([&] { return run(); }));
}

void GateMatchingFiles() {
  glob_t found{};
  ASSERT_EQ(::glob("*.txt", 0, nullptr, &found), 0);
  const int steps = 1000 * static_cast<int>(found.gl_pathc);
  ::globfree(&found);
  EXPECT_NO_REGRESSION(Workload([&] { return EngineSpin(steps); }));
}

void GateShell() {
  // NOLINTNEXTLINE(bugprone-command-processor): starting a shell is the case under test.
  ASSERT_EQ(std::system("true"), 0);
  Gate();
}

void GatePrinting() {
  EXPECT_NO_REGRESSION(Workload([printed = 0]() mutable {
    // More than a pipe holds.
    for (; printed < 4000; ++printed) std::puts("[  SKIPPED ] says the body");
    return EngineRun();
  }));
}

void GateCores() {
  SecondThread second;
  const auto work = [&] {
    if (EngineThreads() == 2) return second.SpinOnBoth();
    EngineSpin(SecondThread::kSteps);
  };
  EXPECT_PEAK_FLOPS(Workload(work).Flops<double>(4.0 * SecondThread::kSteps), 0.001);
}

// Logs the process as each call starts and ends. The first is long, so that two runs would meet.
void LogCalls() {
  std::ofstream log(Variable("ENGINE_LOG"), std::ios::app);
  std::chrono::milliseconds pause(600);
  const auto call = [&] {
    log << ::getpid() << '\n' << std::flush;
    std::this_thread::sleep_for(std::exchange(pause, std::chrono::milliseconds(5)));
    log << ::getpid() << '\n' << std::flush;
  };
  EXPECT_TIME_BELOW(Workload(call), std::chrono::seconds(60));
}

void CrashAfterGate() {
  Gate();
  std::abort();
}

void FailAfterGate() {
  Gate();
  ADD_FAILURE() << "the result is wrong";
}

void ShowAlignment() {
  std::printf("offsets %d\n", static_cast<int>((reinterpret_cast<std::uintptr_t>(&EngineRun) |
                                                reinterpret_cast<std::uintptr_t>(&EngineTests) |
                                                reinterpret_cast<std::uintptr_t>(&EngineThreads)) %
                                               64));
}

void ShowInvocation() {
  std::printf("greeting <%s>\n", Variable("ENGINE_GREETING").c_str());
  for (const std::string& argument : testing::internal::GetArgvs()) {
    std::printf("argument <%s>\n", argument.c_str());
  }
}

class EngineTest : public testing::Test {
 public:
  explicit EngineTest(void (*body)()) : body_(body) {}
  void TestBody() override { body_(); }

 private:
  void (*body_)();
};

// Through a variable, since the static analyzer sees a leak where GoogleTest takes ownership.
testing::TestInfo* (*register_test)(const char*, const char*, const char*, const char*, const char*,
                                    int, std::function<testing::Test*()>) = testing::RegisterTest;

class GlobalSetUp : public testing::Environment {
 public:
  void SetUp() override {
    if (Variable("ENGINE_GLOBAL") == "skips") GTEST_SKIP() << "no such unit";
  }
  void TearDown() override { EXPECT_NE(Variable("ENGINE_GLOBAL"), "fails"); }
};

bool RegisterEngineTests() {
  testing::AddGlobalTestEnvironment(new GlobalSetUp);
  const std::map<std::string, void (*)()> bodies = {
      {"Plugin", GatePlugin},
      {"DataFile", [] { GateStepsIn(Variable("ENGINE_DATA")); }},
      {"RelativeFile", [] { GateStepsIn("steps.txt"); }},
      {"Globs", GateMatchingFiles},
      {"Shell", GateShell},
      {"Prints", GatePrinting},
      {"Cores", GateCores},
      {"Logs", LogCalls},
      {"Crashes", CrashAfterGate},
      {"Wrong", FailAfterGate},
      {"Alignment", ShowAlignment},
      {"Invocation", ShowInvocation},
      {"Skips", [] { GTEST_SKIP() << "no licence"; }}};
  std::istringstream names(EngineTests());
  for (std::string name; names >> name;) {
    const auto found = bodies.find(name);
    void (*body)() = found == bodies.end() ? Gate : found->second;
    register_test("Engine", name.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                  [body]() -> testing::Test* { return new EngineTest(body); });
  }
  return true;
}

[[maybe_unused]] const bool kEngineTestsRegistered = RegisterEngineTests();

}  // namespace

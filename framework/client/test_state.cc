#include "client/test_state.h"

#include <fcntl.h>
#include <unistd.h>
#include <cstdlib>
#include <utility>
#include "base/small_files.h"
#include "base/strings.h"

namespace peakgate {
namespace {

struct ProcessClock {
  Stopwatch since_start{RealClock()};
  Seconds not_set_up{};
};

ProcessClock& ThisProcessClock() {
  static ProcessClock clock;
  return clock;
}

struct LaunchersSocket {
  int socket = -1;
  pid_t owner = 0;  // a forked child must not speak into its parent's conversation
};

LaunchersSocket ReadLaunchersSocket() {
  const std::vector<std::string> words = Split(GetVariable(kSessionVariable).value_or(""), ' ');
  ::unsetenv(kSessionVariable);
  if (words.size() != 2 || ParseNumber(words[0]) != kProtocol) return {};
  const auto socket = static_cast<int>(ParseNumber(words[1]).value_or(-1));
  ::fcntl(socket, F_SETFD, FD_CLOEXEC);
  return {socket, ::getpid()};
}

LaunchersSocket& ThisLaunchersSocket() {
  static LaunchersSocket socket = ReadLaunchersSocket();
  return socket;
}

TestProcess AsStarted() {
  ThisLaunchersSocket();
  ThisAssignment();  // both take their variables away
  ThisProcessClock();
  TestProcess process;
  const std::string words = ReadSmallFile("/proc/self/cmdline");
  for (std::size_t at = 0; at < words.size(); at += process.start_arguments.back().size() + 1) {
    process.start_arguments.emplace_back(&words[at]);
  }
  process.start_directory = WorkingDirectory();
  process.start_variables = CurrentVariables();
  return process;
}

void FlushDenormals() {
#if defined(__x86_64__)
  constexpr unsigned kInputsAndResults = 0x8040;
  __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | kInputsAndResults);
#elif defined(__aarch64__)
  std::uint64_t control = 0;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  asm volatile("msr fpcr, %0" : : "r"(control | 1U << 24U));
#endif
}

std::optional<Assignment> TakeAssignment() {
  const std::optional<std::string> text = GetVariable(kWorkerVariable);
  if (!text) return std::nullopt;
  ::unsetenv(kWorkerVariable);
  auto assignment = Decode<Assignment>(*text);
  ::fcntl(assignment.socket, F_SETFD, FD_CLOEXEC);
  if (GetVariable(kFlushVariable)) FlushDenormals();
  return assignment;
}

std::optional<Assignment>& AssignmentInForce() {
  static std::optional<Assignment> assignment = TakeAssignment();
  return assignment;
}

}  // namespace

TestProcess& ThisTestProcess() {
  static TestProcess process = AsStarted();
  return process;
}

const std::optional<Assignment>& ThisAssignment() { return AssignmentInForce(); }

Descriptor TakeLaunchersSocket() {
  LaunchersSocket& given = ThisLaunchersSocket();
  return Descriptor(given.owner == ::getpid() ? std::exchange(given.socket, -1) : -1);
}

void TakeRoleOfFork(Assignment assignment, int socket) {
  assignment.socket = socket;
  AssignmentInForce() = std::move(assignment);
}

std::string FullNameOf(const testing::TestInfo& test) {
  return std::string(test.test_suite_name()) + "." + test.name();
}

TestState& ThisTest() {
  static TestState state;
  return state;
}

void BeginTest(const std::string& name) {
  ThisTest() = {};
  TestProcess& process = ThisTestProcess();
  constexpr std::size_t kMostEarlierTests = 200;
  std::vector<std::string>& earlier = process.earlier_tests;
  if (!process.test.empty()) earlier.push_back(process.test);
  if (earlier.size() > kMostEarlierTests) earlier.erase(earlier.begin());
  process.test = name;
  ++process.test_number;
  process.gpus_of_test.clear();
}

NotSetUp::~NotSetUp() { ThisProcessClock().not_set_up += stopwatch_.Elapsed(); }

void RefreshTestProcess() {
  TestProcess& process = ThisTestProcess();
  process.pid = ::getpid();
  if (process.executable.empty()) process.executable = OwnProgramPath();
  process.directory = WorkingDirectory();
  process.variables = CurrentVariables();
  process.set_up_time = ThisProcessClock().since_start.Elapsed() - ThisProcessClock().not_set_up;
}

}  // namespace peakgate

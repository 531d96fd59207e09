// What ordinary programs do, and replay must not disturb. Each workload gets slower with the
// engine.

#include <dlfcn.h>
#include <fcntl.h>
#include <peakgate/peakgate.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include "engine.h"

namespace {

using peakgate::Workload;

constexpr int kScale = 50;  // so that the system calls around the work do not hide it

std::uint64_t SpinAsFileSays(const std::string& file) {
  int steps = 0;
  std::ifstream(file) >> steps;
  return EngineSpin(kScale * steps);
}

void GateEngine() {
  EXPECT_NO_REGRESSION(Workload([] { return EngineRun(); }));
}

// With no signal handler, it has no reason to expect EINTR.
void Serve(int socket) {
  const int events = ::epoll_create1(0);
  epoll_event event{EPOLLIN, {}};
  ::epoll_ctl(events, EPOLL_CTL_ADD, socket, &event);
  for (char byte = 0;
       ::epoll_wait(events, &event, 1, 100000) == 1 && ::read(socket, &byte, 1) == 1;) {
    EngineSpin(kScale * EngineSteps());
    ::send(socket, &byte, 1, MSG_NOSIGNAL);
  }
  ::close(socket);
}

TEST(Habit, BlocksAThread) {
  std::array<int, 2> ends{};
  ASSERT_EQ(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
  std::thread server(Serve, ends[1]);
  EXPECT_NO_REGRESSION(Workload([&] {
    char byte = 0;
    ::send(ends[0], &byte, 1, MSG_NOSIGNAL);
    return ::read(ends[0], &byte, 1);
  }));
  ::close(ends[0]);
  server.join();
}

TEST(Habit, WritesAFixedFile) {
  std::ofstream("index") << EngineSteps();
  EXPECT_NO_REGRESSION(Workload([] { return SpinAsFileSays("index"); }));
}

TEST(Habit, ListensAtAFixedAddress) {
  const int socket = ::socket(AF_UNIX, SOCK_STREAM, 0);
  if (socket < 0) FAIL();
  const sockaddr_un address{AF_UNIX, "socket"};
  ASSERT_EQ(::bind(socket, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  GateEngine();
  ::close(socket);
  ::unlink("socket");
}

TEST(Habit, WaitsForALock) {
  const int file = ::open("CMakeCache.txt", O_RDONLY | O_CLOEXEC);
  ASSERT_EQ(::flock(file, LOCK_EX), 0);
  GateEngine();
  ::close(file);
}

TEST(Habit, MakesAFixedFolder) {
  ASSERT_TRUE(std::filesystem::create_directory("scratch"));
  GateEngine();
  std::filesystem::remove("scratch");
}

TEST(Habit, MakesATemporaryFolder) {
  std::string folder = std::filesystem::temp_directory_path() / "habitXXXXXX";
  ASSERT_NE(::mkdtemp(folder.data()), nullptr);
  std::ofstream(folder + "/steps") << EngineSteps();
  EXPECT_NO_REGRESSION(Workload([&] { return SpinAsFileSays(folder + "/steps"); }));
  std::filesystem::remove_all(folder);
}

TEST(Habit, ReadsAnUnlistedFile) {
  const char* file = std::getenv("ENGINE_DATA");
  ASSERT_NE(file, nullptr);
  EXPECT_NO_REGRESSION(Workload([&] { return SpinAsFileSays(file); }));
}

TEST(Habit, OpensAnUnlistedFileForWritingToo) {
  const char* file = std::getenv("ENGINE_DATA");
  ASSERT_NE(file, nullptr);
  int steps = 0;
  ASSERT_TRUE(std::fstream(file) >> steps);
  EXPECT_NO_REGRESSION(Workload([&] { return EngineSpin(steps); }));
}

TEST(Habit, LoadsAnUnlistedPlugin) {
  EXPECT_NO_REGRESSION(Workload([] {
    void* plugin = ::dlopen("./libplugin.so", RTLD_NOW);
    auto* steps = reinterpret_cast<decltype(&EngineSteps)>(::dlsym(plugin, "EngineSteps"));
    EngineSpin(kScale * steps());
    return ::dlclose(plugin);
  }));
}

TEST(Habit, StartsAnUnlistedProgram) {
  EXPECT_NO_REGRESSION(
      Workload([] { return std::system("./program"); }));  // NOLINT(*-command-processor)
}

TEST(Habit, HasANameLikeGröße) { GateEngine(); }

int steps_of_earlier_test = 0;

TEST(Order, Prepares) { steps_of_earlier_test = EngineSteps(); }

TEST(Order, BuildsOnIt) {
  EXPECT_NO_REGRESSION(Workload([] { return EngineSpin(20 + steps_of_earlier_test); }));
}

// No snapshot and no rebuild lies where today's program does.
TEST(Bias, IsSlowerInTodaysFolder) {
  const bool is_here = std::filesystem::read_symlink("/proc/self/exe").string().find("the cache") ==
                       std::string::npos;
  EXPECT_NO_REGRESSION(Workload([&] { return EngineSpin((is_here ? 3 : 1) * EngineSteps()); }));
}

TEST(Reach, StopsEarlyOnTwoThreads) {
  EXPECT_NO_REGRESSION(
      Workload([] { return EngineRun(); }).Name("first").Tolerance(0.4 * EngineThreads()));
  if (EngineThreads() == 1) {
    EXPECT_NO_REGRESSION(Workload([] { return EngineRun(); }).Name("second"));
  }
}

}  // namespace

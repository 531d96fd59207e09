#include "machine/gpu/stand_ins/simulated_host.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>

namespace stand_in {

Host& MapHost(const char* folder) {
  const std::string path = std::string(folder == nullptr ? "" : folder) + "/" + kStateFile;
  const int file = ::open(path.c_str(), O_RDWR | O_CLOEXEC);
  void* memory = ::mmap(nullptr, sizeof(Host), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) {
    std::perror(("a stand-in for a GPU library cannot map " + path).c_str());
    std::abort();
  }
  ::close(file);
  return *static_cast<Host*>(memory);
}

double RealSeconds() {
  timespec time{};
  ::syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

bool IsInUse(const Card& card) { return card.last_user != 0 && ::kill(card.last_user, 0) == 0; }

int BusyPercent(const Card& card) {
  constexpr double kWindowSeconds = 0.2;
  if (card.at_rest.busy_percent < 0 || RealSeconds() - card.last_work_time > kWindowSeconds) {
    return card.at_rest.busy_percent;
  }
  const int given = card.under_load.busy_percent;
  return given >= 0 ? given : card.simulated_busy_percent.load();
}

}  // namespace stand_in

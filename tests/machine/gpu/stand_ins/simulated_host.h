#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>

// The state that a test and the stand-in libraries share, through a mapped file.
namespace stand_in {

inline constexpr const char* kFolderVariable = "STAND_IN_HOST";
inline constexpr const char* kStateFile = "host.bin";

using Text = std::array<char, 96>;

struct Reading {
  unsigned clock_mhz = 0;
  unsigned memory_clock_mhz = 0;
  std::uint64_t throttle_mask = 0;
  unsigned link_generation = 0;
  unsigned link_width = 0;
  int busy_percent = -1;  // below zero: as simulated under load, and unsupported at rest
};

struct Process {
  unsigned pid = 0;
  std::uint64_t memory_bytes = 0;
  bool graphics = false;
};

struct Card {
  bool is_amd = false;
  Text name{};
  Text target{};  // "sm_75", "gfx90a:xnack-"
  Text pci_address{};
  int multiprocessors = 0;
  int clock_khz = 0;
  int memory_clock_khz = 0;
  int memory_bus_bits = 0;
  std::uint64_t memory_bytes = 0;
  int l2_bytes = 0;

  int compute_mode = 0;  // as CUDA and NVML number it
  bool mig = false;
  std::uint64_t used_bytes = 0;
  std::uint64_t reserved_bytes = 0;
  std::array<Process, 200> processes{};
  unsigned process_count = 0;
  unsigned max_clock_mhz = 0;
  unsigned max_memory_clock_mhz = 0;
  unsigned power_limit_milliwatts = 0;
  unsigned default_power_limit_milliwatts = 0;
  unsigned max_link_generation = 0;
  unsigned max_link_width = 0;
  unsigned card_max_link_generation = 0;
  unsigned nvlinks = 0;
  std::array<Text, 18> nvlink_ends{};  // empty for one that is down
  Reading at_rest;
  Reading under_load;

  // How fast it is. Rates are in bytes per second; a copy's counts bytes read plus bytes written.
  double copy_rate = 0;
  double to_device_rate = 0;
  double to_host_rate = 0;
  double peer_rate = 0;
  double slowdown = 1;       // of every kernel
  double cold_slowdown = 1;  // of a kernel that follows a flush of the cache
  double idle_slowdown = 1;  // of the kernels in a process's first 80 ms of work
  int launch_error = 0;      // what each launch leaves as the last error
  int kernel_error = 0;      // what waiting reports, for good, once a kernel has been launched

  // What has happened to it.
  std::atomic<int> contexts_made{0};
  std::atomic<int> contexts_refused{0};
  std::atomic<int> last_user{0};          // a process id
  std::atomic<double> last_work_time{0};  // by the real clock
  std::atomic<int> simulated_busy_percent{0};
};

struct Host {
  std::array<Card, 8> cards;  // in the order of the PCI bus
  int card_count = 0;
  Text driver_version{};
  int driver_api_version = 0;  // 12040; 0 without a driver
  int runtime_error = 0;       // of counting the devices
  int nvml_error = 0;          // of starting
  bool old_nvml = false;       // a driver from before the calls' newer versions
  double launch_seconds = 5e-6;
};

// The one in that folder. It ends the process where there is none.
Host& MapHost(const char* folder);

// By the kernel's monotonic clock, whatever is simulated.
double RealSeconds();
// Whether a process that has put it to work still lives. Clocks and links stay up for that long.
bool IsInUse(const Card& card);
// Below zero where it is not supported.
int BusyPercent(const Card& card);

}  // namespace stand_in

#include "measurement/affinity.h"

#include <sched.h>

#include <array>
#include <set>
#include <string>

#include "system/files.h"

namespace peakgate {
namespace {

// One cpu_set_t ends at 1,024 CPUs.
using CpuMask = std::array<cpu_set_t, 8>;

std::vector<int> CpusOf(pid_t thread) {
  CpuMask mask{};
  std::vector<int> cpus;
  if (::sched_getaffinity(thread, sizeof mask, mask.data()) != 0) return cpus;
  const auto count = static_cast<std::size_t>(CPU_COUNT_S(sizeof mask, mask.data()));
  for (int cpu = 0; cpus.size() < count; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(cpu);
  }
  return cpus;
}

void RestrictTo(const std::vector<int>& cpus) {
  CpuMask mask{};
  for (const int cpu : cpus) CPU_SET_S(cpu, sizeof mask, mask.data());
  ::sched_setaffinity(0, sizeof mask, mask.data());
}

}  // namespace

std::vector<pid_t> ThreadIds() {
  std::vector<pid_t> threads;
  for (const fs::directory_entry& task : fs::directory_iterator("/proc/self/task")) {
    threads.push_back(std::stoi(task.path().filename().string()));
  }
  return threads;
}

std::vector<int> ProcessCpus() {
  std::set<int> cpus;
  for (const pid_t thread : ThreadIds()) {
    for (const int cpu : CpusOf(thread)) cpus.insert(cpu);
  }
  return {cpus.begin(), cpus.end()};
}

ScopedAffinity::ScopedAffinity(const std::vector<int>& cpus) : before_(CpusOf(0)) {
  RestrictTo(cpus);
}

ScopedAffinity::~ScopedAffinity() { RestrictTo(before_); }

}  // namespace peakgate

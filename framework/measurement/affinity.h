#pragma once

#include <sys/types.h>

#include <vector>

namespace peakgate {

std::vector<pid_t> ThreadIds();

// The CPUs that any thread of this process may use. The calling thread's own set can be smaller:
// OpenMP binds the main thread to one CPU.
std::vector<int> ProcessCpus();

// Restricts the calling thread while it lives. Where the system refuses, nothing changes.
class ScopedAffinity {
 public:
  explicit ScopedAffinity(const std::vector<int>& cpus);
  ScopedAffinity(const ScopedAffinity&) = delete;
  ScopedAffinity& operator=(const ScopedAffinity&) = delete;
  ~ScopedAffinity();

 private:
  std::vector<int> before_;
};

}  // namespace peakgate

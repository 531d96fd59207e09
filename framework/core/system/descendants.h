#pragma once

#include <sys/types.h>

#include <cstdint>
#include <vector>

#include "core/system/janitor.h"

namespace peakgate {

// Owns all that some processes start, also after setsid, a double fork or a cleared environment.
// They are known by their value of RLIMIT_LOCKS, which the kernel hands down and no longer uses.
class Descendants {
 public:
  Descendants();
  Descendants(const Descendants&) = delete;
  Descendants& operator=(const Descendants&) = delete;
  ~Descendants();

  // Zero is this process. It makes system calls only.
  void Add(pid_t process) const;
  std::vector<pid_t> Living() const;
  // Kills all but a child that has exited and is not reaped yet, and returns once they are dead.
  void End(pid_t spared = 0);

 private:
  std::uint64_t mark_;
  CleanUpOnKill clean_up_;
  bool has_ended_ = false;
};

// Whether it belongs to any Descendants that this process does not belong to.
bool IsOwnedElsewhere(pid_t process);

}  // namespace peakgate

#pragma once

#include <sys/types.h>
#include <vector>

namespace peakgate {

struct Thread {
  pid_t process = 0;
  pid_t id = 0;
  bool runs = false;  // or waits for a CPU
};

// The living threads of a process and of its descendants, parents first.
std::vector<Thread> ThreadsBelow(pid_t root);

}  // namespace peakgate

#pragma once

#include <cstdint>
#include <vector>

#include "base/clock.h"
#include "base/descriptor.h"

namespace peakgate {

// The time for which this process's threads had work and no CPU. Only its constructor allocates.
class Absence {
 public:
  struct Reading {
    Seconds wall{};
    Seconds caller_ran{};
    Seconds all_ran{};  // with the children that have ended
    Seconds caller_waited{};
    Seconds others_waited{};
    std::int64_t caller_blocked = 0;  // times
  };

  // For the calling thread, and the others that there are now.
  Absence();

  Reading Now() const;

  // Waits for other processes' work, not for this one's own threads or children.
  struct Waits {
    Seconds of_timed_caller{};   // what surely fell into the timed part, and not into a Reset
    Seconds of_timed_threads{};  // the same, with the other threads' waits
    Seconds of_all{};
  };
  // For a process that may use so many CPUs.
  Waits Between(const Reading& before, const Reading& after, Seconds timed, int cpus) const;

  // The process's CPU time; zero where the clock is too coarse.
  Seconds Ran(const Reading& before, const Reading& after) const;

 private:
  // With what a hypervisor took, if the caller never blocked in between.
  Seconds OfCaller(const Reading& before, const Reading& after) const;

  Descriptor caller_;
  std::vector<Descriptor> others_;
  bool has_fine_cpu_clock_ = false;
};

}  // namespace peakgate

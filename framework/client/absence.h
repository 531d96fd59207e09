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

  // With what a hypervisor took, if the caller never blocked in between.
  Seconds OfCaller(const Reading& before, const Reading& after) const;

  // The process's CPU time; zero where the clock is too coarse.
  Seconds Ran(const Reading& before, const Reading& after) const;

  // What the process left of so many CPUs. Any longer wait was for its own threads or children.
  Seconds LeftToOthers(const Reading& before, const Reading& after, int cpus) const;

 private:
  Descriptor caller_;
  std::vector<Descriptor> others_;
  bool has_fine_cpu_clock_ = false;
};

}  // namespace peakgate

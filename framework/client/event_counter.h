#pragma once

#include <cstdint>
#include <string>
#include <vector>
#include "base/descriptor.h"

namespace peakgate {

// Counts one of the kernel's perf events in all threads of this process, also in later ones, but
// not in the kernel.
class EventCounter {
 public:
  // Several events are one for each kind of core, of which a thread runs on one at a time.
  EventCounter(std::uint32_t type, const std::vector<std::uint64_t>& events);
  static EventCounter OfInstructions();

  void Start() const;
  void Stop() const;
  double Read() const;
  // Why what it reads cannot be trusted, as a clause; empty when it can.
  std::string WhyNot() const;

 private:
  std::vector<Descriptor> counters_;  // for each thread, one for each event
  std::size_t events_ = 1;
  int error_ = 0;
};

// The one for each kind of core that the kernel lists below `devices`, or the plain one.
std::vector<std::uint64_t> InstructionEvents(const std::string& devices);

}  // namespace peakgate

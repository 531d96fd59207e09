#pragma once

#include <string_view>

#include "core/system/process.h"

namespace peakgate::accuracy {

// Makes this program the neighbour.
inline constexpr std::string_view kNeighbourOption = "--be-neighbour";

// Rests and works in turn, for 1 to 100 ms each. A burst is arithmetic or memory traffic.
[[noreturn]] void BeNoisyNeighbour();

// A neighbour's process, which works only when it is told to.
class Neighbour {
 public:
  Neighbour() { process_.Stop(); }

  // Throws Error when it has ended.
  void SetNoisy(bool noisy);

 private:
  Child process_{Command{{ThisExecutable(), std::string(kNeighbourOption)}}};
  bool noisy_ = false;
};

}  // namespace peakgate::accuracy

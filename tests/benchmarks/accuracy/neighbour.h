#pragma once

namespace peakgate::accuracy {

// Rests and works in turn, for 1 to 100 ms each. A burst is arithmetic or memory traffic.
[[noreturn]] void BeNoisyNeighbour();

}  // namespace peakgate::accuracy

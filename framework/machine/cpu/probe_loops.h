#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// The timed inner loops. They are compiled with other flags than the rest, so they share no
// container or other inline code with it.
namespace peakgate {

// No later flag undoes --coverage, and the speed of a loop depends on where it lies.
#define PEAKGATE_TIMED_LOOP __attribute__((no_profile_instrument_function, aligned(64)))

struct ComputeLoop {
  const char* name = nullptr;
  int multiply_adds_per_step = 0;
  // Returns what all accumulators gained. With a factor of 1, each multiply-add gains `addend`.
  double (*run)(std::uint64_t steps, double factor, double addend) = nullptr;
};

// A loop streams through arrays in blocks of this many words.
inline constexpr std::size_t kStreamBlockWords = 64;

// Array i starts at `first + i * stride`, on a 64-byte boundary.
struct StreamArrays {
  std::uint64_t* first = nullptr;
  std::size_t stride = 0;
  std::size_t words = 0;  // of each array; whole blocks
};

// The arrays form groups that advance side by side. In each group the loop reads the first `reads`
// arrays and, if it writes, stores their sum plus 1 in the group's last array.
struct StreamLoop {
  const char* name = nullptr;
  int groups = 1;
  int arrays_per_group = 1;
  int reads = 0;
  int writes = 0;
  // A loop that does not write returns the sum of all that it read.
  std::uint64_t (*run)(const StreamArrays& arrays, std::uint64_t passes) = nullptr;
};

struct ProbeLoops {
  const char* instruction_set = nullptr;
  ComputeLoop fp32;
  ComputeLoop fp64;
  ComputeLoop one_chain;  // bound by latency, so it tells the clock also on a shared core
  const StreamLoop* streams = nullptr;
  std::size_t stream_count = 0;
};

// Null where there are none. The caller checks that the CPU has the instruction set.
const ProbeLoops* FindProbeLoops(std::string_view instruction_set);

}  // namespace peakgate

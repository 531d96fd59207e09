#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace accuracy {

using Work = std::function<std::uint64_t()>;

std::vector<std::string> WorkNames();
// Does the set-up and returns one call's work.
Work MakeWork(const std::string& name);

// Each adds 10% to the total, as further calls of the work.
enum class Stalls { kNone, kPeriodic, kRare, kRandom, kProcess, kInputs, kGrowth };
// `look` is the calls in 100 ms; with 0, each process times them.
Work WithStalls(Work work, Stalls shape, double look = 0);

struct Sizes {
  int work_percent;
  int chase_bytes;
  int threads;
  Stalls stalls;
};

Sizes EditedSizes();
Work MakeChain();
std::uint64_t SumOfSmallCode(const std::vector<int>& values);

}  // namespace accuracy

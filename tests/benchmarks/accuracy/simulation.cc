#include "simulation.h"

#include <algorithm>
#include <random>

#include "core/settings/settings.h"
#include "core/statistics/change.h"

namespace peakgate::accuracy {
namespace {

bool FailsOnce(const PairPool& pool, int assertions, std::mt19937& random) {
  constexpr std::size_t kFirstTest = 5;
  constexpr std::size_t kMostPairs = 400;
  std::vector<PairSample> pairs;
  while (true) {
    const double value = pool[random() % pool.size()];
    pairs.push_back({value, value});
    if (pairs.size() < kFirstTest) continue;
    const bool is_last = pairs.size() == kMostPairs;
    const Change change =
        JudgeChange(pairs, Settings().tolerance, kFirstTest, is_last, assertions).change;
    if (change != Change::kUnknown || is_last)
      return change == Change::kSlower || change == Change::kStalls;
  }
}

}  // namespace

int SimulateFailedRuns(const std::vector<const PairPool*>& tests, int runs) {
  std::mt19937 random(std::random_device{}());
  const auto fails = [&](const PairPool* pool) {
    return FailsOnce(*pool, static_cast<int>(tests.size()), random);
  };
  int failed = 0;
  for (int run = 0; run < runs; ++run)
    failed += std::any_of(tests.begin(), tests.end(), fails) ? 1 : 0;
  return failed;
}

}  // namespace peakgate::accuracy

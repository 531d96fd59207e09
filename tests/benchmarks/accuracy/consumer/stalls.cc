#include <algorithm>
#include <chrono>
#include <random>
#include <utility>

#include "workloads.h"

namespace accuracy {
namespace {

// Those that peakgate looks at in one process.
double CallsInALook(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  double calls = 0;
  std::chrono::duration<double> spent{};
  for (; spent < std::chrono::milliseconds(1); spent = std::chrono::steady_clock::now() - start) {
    work();
    ++calls;
  }
  return std::max(100.0, calls * 0.1 / spent.count());
}

}  // namespace

Work WithStalls(Work work, Stalls shape, double look) {
  if (shape == Stalls::kNone) return work;
  if (look == 0 && (shape == Stalls::kRare || shape == Stalls::kGrowth)) look = CallsInALook(work);
  std::minstd_rand random(std::random_device{}());
  const bool is_unlucky = std::random_device{}() % 10 < 3;
  return [=, work = std::move(work), calls = std::uint64_t{0}, owed = 0.0]() mutable {
    ++calls;
    if (shape == Stalls::kPeriodic && calls % 50 == 0) owed += 5;
    if (shape == Stalls::kRare && calls % static_cast<std::uint64_t>(look / 2) == 0)
      owed += look / 20;
    if (shape == Stalls::kRandom && random() % 25 == 0) owed += 2.5;
    if (shape == Stalls::kProcess && is_unlucky) owed += 1.0 / 3;
    if (shape == Stalls::kInputs && calls % 100 >= 75) owed += 0.4;
    if (shape == Stalls::kGrowth) owed += 0.2 * static_cast<double>(calls) / look;
    while (owed >= 1) {
      work();
      owed -= 1;
    }
    return work();
  };
}

}  // namespace accuracy

#include "neighbour.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <random>
#include <span>
#include <thread>
#include <vector>

#include "machine/cpu/facts.h"
#include "peakgate/do_not_optimize.h"
#include "peakgate/machine.h"

#include "core/system/error.h"

namespace peakgate::accuracy {
namespace {

constexpr std::size_t kStepWords = 32768;

// Enough to sweep the largest cache, within reason.
std::size_t TrafficSteps() {
  std::uint64_t bytes = std::uint64_t{64} << 20;
  for (const Cache& cache : HostMachine().caches) bytes = std::max(bytes, 2 * cache.bytes);
  return std::min(bytes, std::uint64_t{512} << 20) / (kStepWords * sizeof(double));
}

void Relax(std::span<double> words) {
  for (double& word : words) word = word * 0.5 + 1;
  DoNotOptimize(words.data());
}

}  // namespace

void BeNoisyNeighbour() {
  using Milliseconds = std::chrono::duration<double, std::milli>;
  const std::size_t steps = TrafficSteps();
  std::vector<double> words(steps * kStepWords);
  std::mt19937 random(std::random_device{}());
  std::uniform_real_distribution<double> length(1, 100);
  for (std::size_t step = 0;;) {
    const bool computes = random() % 2 == 0;
    const auto end = std::chrono::steady_clock::now() + Milliseconds(length(random));
    while (std::chrono::steady_clock::now() < end) {
      if (computes) {
        for (int i = 0; i < 64; ++i) Relax(std::span(words).first(512));
      } else {
        Relax(std::span(words).subspan(step++ % steps * kStepWords, kStepWords));
      }
    }
    std::this_thread::sleep_for(Milliseconds(length(random)));
  }
}

void Neighbour::SetNoisy(bool noisy) {
  if (process_.HasExited()) throw Error("the neighbour {}", Describe(process_.Wait()));
  if (noisy != noisy_) noisy ? process_.Resume() : process_.Stop();
  noisy_ = noisy;
}

}  // namespace peakgate::accuracy

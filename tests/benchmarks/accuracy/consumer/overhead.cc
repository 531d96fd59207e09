#include <peakgate/measure.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <iostream>
#include <string_view>
#include <vector>

namespace {

// Free to keep the body's state in registers, which the harness's loop is not.
template <typename Body>
__attribute__((noinline, aligned(64))) double BareSecondsPerCall(Body body) {
  constexpr int kCalls = 200'000;
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kCalls; ++i) asm volatile("" : : "r"(body()));
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / kCalls;
}

template <typename Body>
void PrintBareAndMeasured(const Body& body) {
  constexpr int kBatches = 50;
  std::vector<double> bare(2 * kBatches);
  const auto middle = bare.begin() + kBatches;
  std::generate(bare.begin(), middle, [&] { return BareSecondsPerCall(body); });
  const double measured = peakgate::Measure(peakgate::Workload(body)).time.count();
  std::generate(middle, bare.end(), [&] { return BareSecondsPerCall(body); });
  std::nth_element(bare.begin(), middle, bare.end());
  std::cout << *middle << ' ' << measured << '\n';
}

}  // namespace

// Prints the seconds that a short body takes in a bare loop, and through peakgate::Measure.
int main(int argc, char** argv) try {
  if (argc > 1 && std::string_view(argv[1]) == "dependent") {
    PrintBareAndMeasured([state = std::uint64_t{1}]() mutable {
      state = state * 6364136223846793005 + 1442695040888963407;
      return state;
    });
  } else {
    // No call waits for another, so no latency hides the harness's own instructions.
    PrintBareAndMeasured([] {
      std::uint64_t x = 1;
      asm volatile("" : "+r"(x));
      for (int i = 0; i < 3; ++i) x = (x ^ (x >> 31)) * 0x9e3779b97f4a7c15;
      return x;
    });
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}

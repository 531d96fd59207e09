// The kernels that the rules were written for. They are built with -O2 and no auto-vectorising.

#include "limited.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <thread>

namespace {

using peakgate::DoNotOptimize;
using peakgate::Workload;

TEST(ScalarLoop, Axpy) {
  const std::vector<float> x(2048, 1.5F);
  std::vector<float> y(x.size());
  Examine(Workload([&] {
    for (std::size_t i = 0; i < x.size(); ++i) y[i] += 0.5F * x[i];
  }));
}

TEST(ScalarLoop, AddBytes) {
  const auto a = RandomBelow<std::uint8_t>(8192, 100);
  std::vector<std::uint8_t> b(a.size());
  Examine(Workload([from = a.data(), to = b.data(), n = a.size()] {
    for (std::size_t i = 0; i < n; ++i) to[i] = from[i] + 3;
  }));
}

TEST(DependencyChain, OneAccumulator) {
  const std::vector<Floats> x(512, Floats{} + 0.5F);
  Examine(Workload([&] {
    Floats sum{};
    for (const Floats& one : x) sum += one * one;
    return sum[0] + sum[7];
  }));
}

TEST(DependencyChain, Recurrence) {
  Examine(Workload([] {
    double x = 1;
    DoNotOptimize(x);
    for (int i = 0; i < 10'000; ++i) x = x * 0.999 + 0.5;
    return x;
  }));
}

TEST(SlowInstruction, Remainder) {
  const auto keys = RandomBelow<std::uint64_t>(2048, 1U << 30U);
  std::vector<std::uint64_t> buckets(keys.size());
  Examine(Workload([&] {
    std::uint64_t count = 1009;
    DoNotOptimize(count);
    for (std::size_t i = 0; i < keys.size(); ++i) buckets[i] = keys[i] % count;
  }));
}

TEST(SlowInstruction, VectorDivide) {
  const std::vector<Floats> x(256, Floats{} + 3);
  std::vector<Floats> y(x.size());
  Examine(Workload([from = x.data(), to = y.data(), n = x.size()] {
    for (std::size_t i = 0; i < n; ++i) to[i] = 1 / from[i];
  }));
}

TEST(Denormals, Decay) {
  Examine(Workload([] {
    float x = 1e-39F;
    float keep = 0.99F;
    DoNotOptimize(x);
    DoNotOptimize(keep);
    // Rounding keeps it from reaching zero.
    for (int i = 0; i < 10'000; ++i) x *= keep;
    return x;
  }));
}

TEST(CacheMisses, PointerChase) {
  std::vector<std::uint32_t> next(std::size_t{1} << 23U);
  // One cycle through all of them.
  for (std::size_t i = 0; i < next.size(); ++i)
    next[i] = (i * 1'664'525 + 1'013'904'223) % next.size();
  Examine(Workload([&, at = std::uint32_t{0}]() mutable {
    for (int i = 0; i < 20'000; ++i) at = next[at];
    return at;
  }));
}

TEST(CacheMisses, ColumnWalk) {
  constexpr std::size_t kSide = 2048;
  std::vector<int> matrix(kSide * kSide, 1);
  Examine(Workload([&] {
    int sum = 0;
    for (std::size_t column = 0; column < kSide; column += 4) {
      for (std::size_t row = 0; row < kSide; ++row) sum += matrix[row * kSide + column];
    }
    return sum;
  }));
}

void ExamineFilter(const std::vector<int>& values) {
  std::vector<int> kept(values.size());
  Examine(Workload([&] {
    int* end = kept.data();
    for (const int value : values) {
      if (value >= 128) *end++ = value;
    }
    return end;
  }));
}

TEST(BranchMisses, Filter) { ExamineFilter(RandomBelow<int>(200'000, 256)); }

TEST(FalseSharing, Counters) {
  alignas(64) std::array<std::atomic<std::int64_t>, 2> counts{};
  const auto count = [&](int thread) {
    for (int i = 0; i < 500'000; ++i) counts.at(thread).fetch_add(1, std::memory_order_relaxed);
  };
  Examine(Workload([&] {
    std::thread other(count, 1);
    count(0);
    other.join();
  }));
}

TEST(PageFaults, FreshBuffer) {
  Examine(Workload([] { return std::vector<char>(std::size_t{40} << 20U, 1).back(); }));
}

TEST(AtRoof, MultiplyAdds) {
  Examine(Workload([] {
    std::array<Floats, 12> sums{};
    Floats half = Floats{} + 0.5F;
    DoNotOptimize(half);
    DoNotOptimize(sums);
    auto kept = sums;
    for (int i = 0; i < 10'000; ++i) {
#pragma GCC unroll 12
      for (Floats& sum : kept) sum = sum * half + half;
    }
    return kept;
  }));
}

TEST(AtRoof, Memchr) {
  const std::vector<char> text(std::size_t{64} << 20U, 'a');
  Examine(Workload([&] { return std::char_traits<char>::find(text.data(), text.size(), 'b'); }));
}

TEST(AtRoof, PredictedFilter) {
  auto values = RandomBelow<int>(200'000, 256);
  std::sort(values.begin(), values.end());
  ExamineFilter(values);
}

}  // namespace

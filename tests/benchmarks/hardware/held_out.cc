// Kernels that were written after the rules, by a model that had not read those. Each fix was
// timed.

#include "limited.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <thread>

namespace {

using peakgate::DoNotOptimize;
using peakgate::Workload;

// Fix: compare 32 bytes at a time.
TEST(ScalarLoop, CountNewlines) {
  const auto text = RandomBelow<char>(16'384, 96);
  Examine(Workload([&] {
    std::size_t lines = 0;
    for (const char c : text) lines += c == '\n';
    return lines;
  }));
}

// Fix: eight pixels at a time.
TEST(ScalarLoop, BlendLayers) {
  const auto top = RandomBelow<float>(1024, 256);
  const auto bottom = RandomBelow<float>(1024, 200);
  const std::vector<float> alpha(1024, 0.25F);
  std::vector<float> out(1024);
  Examine(Workload([&] {
    for (std::size_t i = 0; i < out.size(); ++i)
      out[i] = bottom[i] + alpha[i] * (top[i] - bottom[i]);
  }));
}

// Fix: four bytes a step, with powers of the multiplier.
TEST(DependencyChain, RollingHash) {
  const auto text = RandomBelow<std::uint8_t>(16'384, 256);
  Examine(Workload([&] {
    std::uint64_t hash = 0;
    for (const std::uint8_t c : text) hash = hash * 1'099'511'628'211U + c;
    return hash;
  }));
}

// Fix: four rows at a time.
TEST(DependencyChain, RowTimesVector) {
  constexpr std::size_t kRows = 8;
  constexpr std::size_t kColumns = 384;
  const auto matrix = RandomBelow<double>(kRows * kColumns, 10);
  const auto x = RandomBelow<double>(kColumns, 7);
  std::vector<double> y(kRows);
  Examine(Workload([&] {
    for (std::size_t row = 0; row < kRows; ++row) {
      double sum = 0;
      for (std::size_t i = 0; i < x.size(); ++i) sum += matrix[row * kColumns + i] * x[i];
      y[row] = sum;
    }
  }));
}

// Fix: multiply by the reciprocal.
TEST(SlowInstruction, NormaliseWeights) {
  const auto weights = RandomBelow<double>(1024, 1000);
  std::vector<double> shares(weights.size());
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  Examine(Workload([&, total] {
    for (std::size_t i = 0; i < weights.size(); ++i) shares[i] = weights[i] / total;
  }));
}

// Fix: plain counters, since one thread owns them.
TEST(SlowInstruction, AtomicHistogram) {
  const auto pixels = RandomBelow<std::uint8_t>(8192, 256);
  std::array<std::atomic<std::uint32_t>, 256> bins{};
  Examine(Workload([&] {
    for (const std::uint8_t pixel : pixels) bins[pixel].fetch_add(1, std::memory_order_relaxed);
  }));
}

// Fix: flush denormals to zero.
TEST(Denormals, PosteriorOfTinyLikelihoods) {
  const auto counts = RandomBelow<float>(2048, 1000);
  alignas(64) std::array<float, 2048> likelihoods{};
  for (std::size_t i = 0; i < counts.size(); ++i) likelihoods[i] = (counts[i] + 1) * 1e-42F;
  alignas(64) std::array<float, 2048> evidence{};
  evidence.fill(0.7F);
  alignas(64) std::array<float, 2048> posterior{};
  Examine(Workload([from = reinterpret_cast<const Floats*>(likelihoods.data()),
                    by = reinterpret_cast<const Floats*>(evidence.data()),
                    to = reinterpret_cast<Floats*>(posterior.data()), n = posterior.size() / 8] {
    for (std::size_t i = 0; i < n; ++i) to[i] = from[i] / by[i];
  }));
}

// Fix: lay the nodes out in the order of the list.
TEST(CacheMisses, ScatteredOrders) {
  struct Order {
    Order* next;
    std::int64_t quantity;
    char note[48];
  };
  std::vector<Order> pool(400'000);
  std::vector<std::size_t> order(pool.size());
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937(1));
  for (std::size_t i = 0; i + 1 < order.size(); ++i) pool[order[i]].next = &pool[order[i + 1]];
  Examine(Workload([&] {
    std::int64_t total = 0;
    for (const Order* at = &pool[order[0]]; at != nullptr; at = at->next) total += at->quantity;
    return total;
  }));
}

// Fix: keep the field in an array of its own.
TEST(CacheMisses, OneFieldOfWideRecords) {
  struct Account {
    std::int64_t balance;
    char details[312];
  };
  const std::vector<Account> accounts(200'000, Account{5, {}});
  Examine(Workload([&] {
    std::int64_t total = 0;
    for (const Account& account : accounts) total += account.balance;
    return total;
  }));
}

// Fix: pick the side with the comparison's result, without a branch.
TEST(BranchMisses, SplitByPivot) {
  const auto prices = RandomBelow<float>(150'000, 1000);
  std::vector<std::uint32_t> cheap(prices.size());
  std::vector<float> dear(prices.size());
  Examine(Workload([&] {
    std::size_t below = 0;
    std::size_t above = 0;
    for (std::uint32_t i = 0; i < prices.size(); ++i) {
      if (prices[i] < 450) {
        cheap[below++] = i;
      } else {
        dear[above++] = prices[i];
      }
    }
    return below;
  }));
}

// Fix: give each shard a cache line of its own.
TEST(FalseSharing, ShardLocks) {
  struct Shard {
    std::atomic<bool> locked{false};
    std::int64_t total = 0;
  };
  const auto amounts = RandomBelow<std::uint8_t>(2'000'000, 100);
  alignas(64) Shard shards[2];
  const auto post = [&](Shard* shard) {
    for (const std::uint8_t amount : amounts) {
      while (shard->locked.exchange(true, std::memory_order_acquire)) continue;
      shard->total += amount;
      shard->locked.store(false, std::memory_order_release);
    }
  };
  Examine(Workload([&] {
    std::thread other(post, &shards[1]);
    post(&shards[0]);
    other.join();
  }));
}

// Fix: keep the table, and clear the entries that were set.
TEST(PageFaults, VisitedTablePerQuery) {
  constexpr unsigned kNodes = 48U << 20U;
  const auto nodes = RandomBelow<std::uint32_t>(4000, kNodes);
  Examine(Workload([&] {
    auto* visited = static_cast<std::uint8_t*>(std::calloc(kNodes, 1));
    int fresh = 0;
    for (const std::uint32_t node : nodes) {
      fresh += visited[node] == 0;
      visited[node] = 1;
    }
    std::free(visited);
    return fresh;
  }));
}

// Two loads a cycle from L1.
TEST(AtRoof, UnrolledDot) {
  alignas(64) static Floats x[384];
  alignas(64) static Floats y[384];
  std::fill(std::begin(x), std::end(x), Floats{} + 0.5F);
  std::fill(std::begin(y), std::end(y), Floats{} + 2);
  Examine(Workload([&] {
    Floats sums[8] = {};
    for (std::size_t i = 0; i < std::size(x); i += 8) {
#pragma GCC unroll 8
      for (std::size_t k = 0; k < 8; ++k) sums[k] += x[i + k] * y[i + k];
    }
    const Floats sum =
        ((sums[0] + sums[1]) + (sums[2] + sums[3])) + ((sums[4] + sums[5]) + (sums[6] + sums[7]));
    return ((sum[0] + sum[1]) + (sum[2] + sum[3])) + ((sum[4] + sum[5]) + (sum[6] + sum[7]));
  }));
}

// Two multiply-adds a cycle.
TEST(AtRoof, GemmTile) {
  constexpr std::size_t kDepth = 256;
  const std::vector<float> a(6 * kDepth, 0.5F);
  alignas(64) static Floats b[2 * kDepth];
  std::fill(std::begin(b), std::end(b), Floats{} + 0.25F);
  alignas(64) std::array<float, 12 * 8> c{};
  Examine(Workload([&] {
    Floats tile[12] = {};
    for (std::size_t k = 0; k < kDepth; ++k) {
#pragma GCC unroll 6
      for (std::size_t row = 0; row < 6; ++row) {
        tile[2 * row] += a[6 * k + row] * b[2 * k];
        tile[2 * row + 1] += a[6 * k + row] * b[2 * k + 1];
      }
    }
#pragma GCC unroll 12
    for (std::size_t i = 0; i < 12; ++i) *reinterpret_cast<Floats*>(&c[8 * i]) = tile[i];
  }));
}

// The bandwidth of memory.
TEST(AtRoof, CopyFrame) {
  const std::vector<char> frame(std::size_t{96} << 20U, 1);
  std::vector<char> copy(frame.size(), 2);
  Examine(Workload([&] { std::memcpy(copy.data(), frame.data(), frame.size()); }));
}

}  // namespace

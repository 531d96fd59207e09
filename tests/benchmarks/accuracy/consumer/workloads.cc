#include "workloads.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <numeric>
#include <thread>
#include <utility>

#include "steps.h"

// A slowdown is more rounds over the same data, so its size does not depend on code placement.
namespace accuracy {
namespace {

int Scaled(int rounds) { return rounds * EditedSizes().work_percent / 100; }

// Inlined, unlike NextRandom.
std::uint64_t Draw(std::uint64_t& state) {
  state = state * 6364136223846793005 + 1442695040888963407;
  return state >> 24;
}

// Bound by the latency of floating-point operations.
std::uint64_t Iterate(int rounds, double x) {
  for (int i = 0; i < rounds; ++i) x = 3.7 * x * (1 - x);
  return static_cast<std::uint64_t>(x * 1e9);
}

Work MakeLogistic() {
  return [rounds = Scaled(1000), last = std::uint64_t{500'000'000}]() mutable {
    last = Iterate(rounds, static_cast<double>(last) * 1e-9);
    return last;
  };
}

// Bound by vector throughput.
Work MakeMatrix() {
  constexpr int kSide = 64;
  return [rows = Scaled(200), a = std::vector<float>(kSide * kSide, 0.5f),
          b = std::vector<float>(kSide * kSide, 0.25f),
          c = std::vector<float>(kSide * kSide)]() mutable {
    for (int row = 0; row < rows; ++row) {
      const int start = row % kSide * kSide;
      std::array<float, kSide> sums{};
      for (int k = 0; k < kSide; ++k) {
        for (int j = 0; j < kSide; ++j) sums[j] += a[start + k] * b[k * kSide + j];
      }
      std::copy(sums.begin(), sums.end(), c.begin() + start);
    }
    return static_cast<std::uint64_t>(c[0]);
  };
}

// Each call reads on where the last one stopped, so an added block is as cold as the others.
Work MakeStream() {
  constexpr int kBlockWords = 2048;
  constexpr int kBlocks = 1024;
  return [blocks = Scaled(1000), words = std::vector<std::uint64_t>(kBlocks * kBlockWords, 1),
          block = 0]() mutable {
    std::uint64_t sum = 0;
    for (int i = 0; i < blocks; ++i, block = (block + 1) % kBlocks) {
      const auto first = words.begin() + block * kBlockWords;
      sum = std::accumulate(first, first + kBlockWords, sum);
    }
    return sum;
  };
}

// Follows one random cycle through cache lines.
Work MakeChase() {
  struct alignas(64) Line {
    std::size_t next;
  };
  std::vector<Line> lines(EditedSizes().chase_bytes / sizeof(Line));
  for (std::size_t i = 0; i < lines.size(); ++i) lines[i].next = i;
  std::uint64_t random = 1;
  for (std::size_t i = lines.size(); i > 1; --i) {
    std::swap(lines[i - 1].next, lines[Draw(random) % (i - 1)].next);
  }
  return [steps = Scaled(5000), cycle = std::move(lines), position = std::size_t{0}]() mutable {
    std::size_t at = position;
    for (int i = 0; i < steps; ++i) at = cycle[at].next;
    position = at;
    return at;
  };
}

// The directions never repeat, so no predictor learns them.
Work MakeBranches() {
  return [rounds = Scaled(2000), seed = std::uint64_t{1}]() mutable {
    std::uint64_t random = seed;
    std::uint64_t sum = 0;
    for (int i = 0; i < rounds; ++i) {
      if (Draw(random) & 256) {
        sum += random;
        asm volatile("" : "+r"(sum));  // keeps the branch a branch
      }
    }
    seed = random;
    return sum;
  };
}

Work MakeSort() {
  return [rounds = Scaled(100), random = std::uint64_t{1}]() mutable {
    std::uint64_t sum = 0;
    std::array<std::uint64_t, 64> keys{};
    for (int i = 0; i < rounds; ++i) {
      for (std::uint64_t& key : keys) key = Draw(random);
      std::sort(keys.begin(), keys.end());
      sum += keys[keys.size() / 2];
    }
    return sum;
  };
}

Work MakeAllocate() {
  return [rounds = Scaled(100)] {
    std::uint64_t sum = 0;
    for (int i = 0; i < rounds; ++i) {
      std::map<int, std::string> table;
      for (int key = 0; key < 16; ++key) table[key * 7 % 16].assign(24 + key * 8, 'x');
      sum += table.rbegin()->second.size();
    }
    return sum;
  };
}

Work MakeThreads() {
  return [tasks = Scaled(400), threads = EditedSizes().threads] {
    std::atomic<int> next = 0;
    std::atomic<std::uint64_t> sum = 0;
    const auto take_tasks = [&] {
      for (int task = next++; task < tasks; task = next++) sum += Iterate(4000, 1.0 / (task + 2));
    };
    std::vector<std::thread> others;
    for (int i = 1; i < threads; ++i) others.emplace_back(take_tasks);
    take_tasks();
    for (std::thread& other : others) other.join();
    return sum.load();
  };
}

// The edit distance of two random texts.
Work MakeDistance() {
  std::uint64_t random = 1;
  std::vector<int> letters(2000);
  for (int& letter : letters) letter = static_cast<int>(Draw(random) % 4);
  return [rows = Scaled(18000), text = std::move(letters), seed = random] {
    std::uint64_t other = seed;
    std::vector<int> costs(text.size());
    std::iota(costs.begin(), costs.end(), 1);
    for (int row = 0; row < rows; ++row) {
      const auto letter = static_cast<int>(Draw(other) % 4);
      int diagonal = row;
      int left = row + 1;
      for (std::size_t i = 0; i < text.size(); ++i) {
        left = std::min(std::min(costs[i], left) + 1, diagonal + (text[i] == letter ? 0 : 1));
        diagonal = std::exchange(costs[i], left);
      }
    }
    return static_cast<std::uint64_t>(costs.back());
  };
}

// Both sides have these stalls.
template <Stalls kShape>
Work MakeUneven() {
  return WithStalls(MakeMatrix(), kShape, /*look=*/1700);
}

Makers WholeCalls() {
  return {{"uneven_periodic", MakeUneven<Stalls::kPeriodic>},
          {"uneven_random", MakeUneven<Stalls::kRandom>},
          {"uneven_process", MakeUneven<Stalls::kProcess>},
          {"uneven_inputs", MakeUneven<Stalls::kInputs>},
          {"uneven_growth", MakeUneven<Stalls::kGrowth>},
          {"compute_chain", MakeChain},
          {"compute_logistic", MakeLogistic},
          {"compute_matrix", MakeMatrix},
          {"memory_stream", MakeStream},
          {"memory_chase", MakeChase},
          {"compute_branches", MakeBranches},
          {"compute_sort", MakeSort},
          {"allocating_map", MakeAllocate},
          {"threaded_tasks", MakeThreads},
          {"compute_distance", MakeDistance}};
}

Makers AllSteps() {
  Makers all;
  for (const auto part : {LibrarySteps, ContainerSteps, MemorySteps, ThreadSteps, SystemSteps})
    all.merge(part());
  return all;
}

}  // namespace

std::vector<std::string> WorkNames() {
  Makers all = AllSteps();
  all.merge(WholeCalls());
  std::vector<std::string> names;
  for (const auto& entry : all) names.push_back(entry.first);
  return names;
}

Work MakeWork(const std::string& name) {
  return WithStalls(
      WholeCalls().contains(name) ? WholeCalls().at(name)() : InSteps(AllSteps().at(name)()),
      EditedSizes().stalls);
}

}  // namespace accuracy

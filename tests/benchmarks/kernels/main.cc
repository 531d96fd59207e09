// Races the kernels and their peers against the probes, and exits with 1 when a target is missed.

#include <cblas.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <random>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "benchmarks/kernels/openblas.h"
#include "benchmarks/kernels/peers.h"
#include "benchmarks/kernels/race.h"
#include "benchmarks/kernels/scoreboard.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "cpu/kernels.h"
#include "machine/cpu/facts.h"
#include "machine/cpu/levels.h"
#include "peakgate/do_not_optimize.h"
#include "reference/checking.h"
#include "reference/reference.h"

namespace peakgate {
namespace {

constexpr int kRounds = 9;

// The first entrant is ours.
void HoldToFastestPeer(const std::string& title, const Race& race, double target,
                       Scoreboard& board) {
  const auto fastest =
      std::max_element(race.entrants.begin() + 1, race.entrants.end(),
                       [](const Rates& a, const Rates& b) { return a.Best() < b.Best(); });
  if (fastest != race.entrants.end())
    board.AtLeast(title + ", of " + fastest->name, race.entrants[0], *fastest, target);
}

// `is_right` looks at the output of the last call.
Race RaceChecked(const std::string& title, Probe& probe, double work,
                 const std::vector<PeerCall>& calls, const std::function<bool()>& is_right,
                 int threads = 1) {
  std::vector<Entrant> entrants;
  for (const PeerCall& one : calls) {
    one.call();
    if (!is_right()) throw Error("{}: the result of {} is wrong", title, one.name);
    entrants.push_back({one.name, work, one.call});
  }
  return RunRace(probe, entrants, kRounds, threads);
}

template <typename T>
void RaceGemm(kernels::GemmShape shape, int threads, double target, Scoreboard& board) {
  constexpr bool kSingle = std::is_same_v<T, float>;
  const auto a = kernels::RandomArray<T>(shape.m * shape.k, 1);
  const auto b = kernels::RandomArray<T>(shape.k * shape.n, 2);
  auto c = kernels::UnwrittenArray<T>(shape.m * shape.n);
  const auto blas_gemm = [&](auto* gemm) {
    const auto n = static_cast<blasint>(shape.n);
    const auto k = static_cast<blasint>(shape.k);
    gemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, static_cast<blasint>(shape.m), n, k, 1,
         a.data(), k, b.data(), n, 0, c.data(), n);
  };
  std::vector<PeerCall> calls = {
      {"ours", [&] { kernels::Gemm(shape, a.data(), b.data(), c.data(), threads); }}};
  if constexpr (kSingle) {
    if (threads == 1)
      std::ranges::copy(PeersOfGemm(shape, a.data(), b.data(), c.data()),
                        std::back_inserter(calls));
    calls.push_back({"OpenBLAS", [&] { blas_gemm(cblas_sgemm); }});
  } else {
    calls.push_back({"OpenBLAS", [&] { blas_gemm(cblas_dgemm); }});
  }
  const auto is_right = [&] {
    const double error = kernels::GemmError(shape, a.data(), b.data(), c.data());
    c[0] = NAN;
    return error <= kernels::kRoundingError<T>;
  };
  const std::string title = fmt::format("{} {}x{}x{}, {}", kSingle ? "SGEMM" : "DGEMM", shape.m,
                                        shape.n, shape.k, FormatCount(threads, "thread"));
  const Race race =
      RaceChecked(title, *MakeComputeProbe(kSingle ? Precision::kFp32 : Precision::kFp64, threads),
                  2.0 * shape.m * shape.n * shape.k, calls, is_right, threads);
  board.Show(title, race, "FLOP");
  if (std::min({shape.m, shape.n, shape.k}) >= 512)
    board.AtLeast(title + ", of peak", race.entrants[0], race.probe, 0.80);
  HoldToFastestPeer(title, race, target, board);
}

// Seeded, so that the kernel cannot have been tuned for them all.
void RaceOtherShapes(Scoreboard& board) {
  std::mt19937 random(1);
  const auto side = [&] {
    return static_cast<std::size_t>(std::exp2(std::uniform_real_distribution(0.0, 12.0)(random)));
  };
  for (int raced = 0; raced < 24;) {
    const kernels::GemmShape shape{side(), side(), side()};
    if (shape.m * shape.n * shape.k < 4096 || shape.m * shape.n * shape.k > 1U << 30U) continue;
    RaceGemm<float>(shape, 1, 0.95, board);
    ++raced;
  }
}

void RaceInt8Gemm(std::size_t side, Scoreboard& board) {
  const kernels::GemmShape shape{side, side, side};
  auto a = kernels::RandomBytes(side * side, 1);
  for (std::size_t i = 0; i < a.size(); ++i) a[i] = static_cast<std::int8_t>(a[i] & 127);
  const auto b = kernels::RandomBytes(side * side, 2);
  kernels::Array<std::int32_t> c(side * side);
  const auto expected = kernels::reference::Gemm({8, side, side}, a.data(), b.data());
  std::vector<PeerCall> calls = PeersOfGemm(shape, a.data(), b.data(), c.data());
  calls.insert(calls.begin(),
               {"ours", [&] { kernels::Gemm(shape, a.data(), b.data(), c.data()); }});
  const auto is_right = [&] {
    const bool is_equal = std::equal(expected.data(), expected.data() + expected.size(), c.data());
    ++c[0];
    return is_equal;
  };
  const std::string title = fmt::format("int8 GEMM {}", side);
  const Race race = RaceChecked(title, *MakeComputeProbe(Precision::kInt8, 1),
                                2.0 * side * side * side, calls, is_right);
  board.Show(title, race, "FLOP");
  HoldToFastestPeer(title, race, 0.95, board);
}

void RaceSoftmax(Scoreboard& board) {
  constexpr std::size_t kRows = 16;
  constexpr std::size_t kColumns = 1024;
  auto a = kernels::RandomArray<float>(kRows * kColumns, 1);
  auto out = kernels::UnwrittenArray<float>(a.size());
  const auto expected = kernels::reference::Softmax(kRows, kColumns, a.data());
  std::vector<PeerCall> calls = PeersOfSoftmax(kRows, kColumns, a.data(), out.data());
  calls.insert(calls.begin(),
               {"ours", [&] { kernels::Softmax(kRows, kColumns, a.data(), out.data()); }});
  const auto is_right = [&] {
    const double error = kernels::RelativeError(out.data(), expected);
    out[0] = NAN;
    return error <= kernels::kRoundingError<float>;
  };
  const Race race = RaceChecked("softmax", *MakeComputeProbe(Precision::kFp32, 1), 24.0 * a.size(),
                                calls, is_right);
  board.Show("softmax", race, "FLOP");
  HoldToFastestPeer("softmax", race, 1.05, board);
}

void RaceTranspose(std::size_t side, double target, Scoreboard& board) {
  const auto a = kernels::RandomArray<float>(side * side, 1);
  auto out = kernels::UnwrittenArray<float>(a.size());
  const double bytes = 2.0 * sizeof(float) * a.size();
  const Race race = RunRace(
      *MakeBandwidthProbe(bytes, 1, {0.5, /*in_place=*/false}),
      {{"ours", bytes, [&] { kernels::Transpose(side, side, a.data(), out.data()); }},
       {"memcpy", bytes,
        [&] { DoNotOptimize(std::memcpy(out.data(), a.data(), sizeof(float) * a.size())); }}},
      kRounds, 1);
  const std::string title = fmt::format("transpose {}", side);
  board.Show(title, race, "B");
  HoldToFastestPeer(title, race, target, board);
}

void RaceConvolution(Scoreboard& board) {
  constexpr kernels::ConvolutionShape kShape{.rows = 134, .columns = 134, .filter = 7};
  const auto image = kernels::RandomArray<float>(kShape.rows * kShape.columns, 1);
  const auto filter = kernels::RandomArray<float>(kShape.filter * kShape.filter, 2);
  auto out = kernels::UnwrittenArray<float>(kShape.OutputRows() * kShape.OutputColumns());
  const Race race =
      RunRace(*MakeComputeProbe(Precision::kFp32, 1),
              {{"ours", 2.0 * filter.size() * out.size(),
                [&] { kernels::Convolve(kShape, image.data(), filter.data(), out.data()); }}},
              kRounds, 1);
  board.Show("convolution", race, "FLOP");
  board.AtLeast("convolution, of peak", race.entrants[0], race.probe, 0.80);
}

// Every entrant has the same footprint: one buffer, cut into as many arrays as it needs.
void RaceStreams(Level level, int threads, Scoreboard& board) {
  const double footprint = FootprintFor(HostMachine(), level, threads);
  const std::size_t size = static_cast<std::size_t>(footprint) / sizeof(double) / 48 * 48;
  const std::size_t half = size / 2;
  const std::size_t third = size / 3;
  const std::size_t side = static_cast<std::size_t>(std::sqrt(size)) / 8 * 8;
  auto buffer = kernels::RandomArray<double>(size, 1);
  const auto x = kernels::RandomArray<double>(side, 2);
  auto y = kernels::UnwrittenArray<double>(side);
  double* const a = buffer.data();
  const auto bytes = [](std::size_t count) { return static_cast<double>(count * sizeof(double)); };
  const auto race_mix = [&](const char* name, StreamMix mix, const std::vector<Entrant>& entrants) {
    Race race = RunRace(*MakeBandwidthProbe(footprint, threads, mix), entrants, kRounds, threads);
    const std::string title =
        fmt::format("{} in {}, {}", name, NameOf(level), FormatCount(threads, "thread"));
    board.Show(title, race, "B");
    const Rates best = *std::ranges::max_element(race.entrants, {}, &Rates::Best);
    board.AtLeast(fmt::format("{}: {}", title, best.name), best, race.probe, 0.90);
    return race;
  };

  race_mix("copies", {0.5, /*in_place=*/false},
           {{"copy", bytes(size), [&] { kernels::Copy(half, a, a + half, threads); }},
            {"scale", bytes(size), [&] { kernels::Scale(half, 0.5, a, a + half, threads); }}});
  race_mix(
      "triads", {1.0 / 3, /*in_place=*/false},
      {{"triad", bytes(size),
        [&] { kernels::Triad(third, 0.5, a, a + third, a + 2 * third, threads); }},
       {"add", bytes(size), [&] { kernels::Add(third, a, a + third, a + 2 * third, threads); }}});
  race_mix("updates", {1.0 / 3},
           {{"OpenBLAS AXPY", bytes(3 * half),
             [&] { cblas_daxpy(static_cast<blasint>(half), 0.5, a, 1, a + half, 1); }}});
  if (threads == 1) {
    std::memset(a, 0x3f, sizeof(double) * size);
    const Race reads = race_mix(
        "reads", {0.0},
        {{"sum", bytes(size), [&] { DoNotOptimize(kernels::Sum(size, a)); }},
         {"GEMV", bytes(side * side), [&] { kernels::Gemv(side, side, a, x.data(), y.data()); }},
         {"memchr", bytes(size),
          [&] { DoNotOptimize(std::memchr(a, 0, sizeof(double) * size)); }}});
    for (const Rates& ours : std::span(reads.entrants).first(2))
      board.AtLeast(fmt::format("{} in {}, of the read roof", ours.name, NameOf(level)), ours,
                    reads.probe, 0.85);
    race_mix("writes", {1.0}, {{"memset", bytes(size), [&] {
                                  DoNotOptimize(std::memset(a, 1, sizeof(double) * size));
                                }}});
  }
}

bool RaceAll(const std::string& filter) {
  const Machine& machine = HostMachine();
  if (!MakeComputeProbe(Precision::kFp64, 1)) throw Error("no probe fits {}", machine.cpu_model);
  fmt::print("{}, {}; kernels on {}\n{}\n{}\n", machine.cpu_model,
             FormatCount(machine.usable_cores, "core"), kernels::InstructionSet(),
             openblas_get_config(), DescribePeers());
  std::vector<int> thread_counts = {1};
  if (machine.usable_cores > 1) thread_counts.push_back(machine.usable_cores);
  Scoreboard board;
  bool raced = false;
  for (const int threads : thread_counts) {
    const auto wanted = [&](std::string_view name) {
      const bool matches = MatchesFilter(fmt::format("{}/{}", name, threads), filter);
      raced = raced || matches;
      return matches;
    };
    openblas_set_num_threads(threads);
    for (const std::size_t side : {512, 2048}) {
      if (wanted("dgemm")) RaceGemm<double>({side, side, side}, threads, 0.95, board);
      if (wanted("sgemm")) RaceGemm<float>({side, side, side}, threads, 1, board);
      if (threads == 1 && wanted("int8")) RaceInt8Gemm(side, board);
    }
    if (threads == 1) {
      for (const kernels::GemmShape shape :
           {kernels::GemmShape{63, 63, 63}, {4, 4096, 4096}, {4096, 16, 1024}}) {
        if (wanted("thin")) RaceGemm<float>(shape, 1, 1, board);
      }
      if (wanted("shapes")) RaceOtherShapes(board);
      if (wanted("softmax")) RaceSoftmax(board);
      if (wanted("transpose")) RaceTranspose(144, 0.6, board);
      if (wanted("transpose")) RaceTranspose(4096, 0.7, board);
      if (wanted("convolution")) RaceConvolution(board);
    }
    for (const Level level : {Level::kL1, Level::kL2, Level::kL3, Level::kMemory}) {
      // Waking threads takes longer than a pass over a private cache.
      if (threads > 1 && level < Level::kL3) continue;
      if (HasLevel(machine, level) && wanted(NameOf(level))) RaceStreams(level, threads, board);
    }
  }
  if (!raced) throw Error("no race matches '{}'; try 'dgemm/1' or 'L*:memory/*'", filter);
  return board.Finish();
}

}  // namespace
}  // namespace peakgate

int main(int argc, char** argv) {
  try {
    if (argc > 2) throw peakgate::Error("usage: kernel_benchmark [FILTER]");
    peakgate::RestartOnBestOpenBlasKernel(argv);
    return peakgate::RaceAll(argc == 2 ? argv[1] : "*") ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kernel_benchmark: %s\n", error.what());
    return 2;
  }
}

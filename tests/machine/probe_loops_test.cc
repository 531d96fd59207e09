#include "machine/cpu/probe_loops.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/system/text.h"
#include "machine/cpu/dot_loops.h"
#include "machine/cpu/facts.h"
#include "machine/cpu/stream_buffer.h"
#include "peakgate/machine.h"

namespace peakgate {
namespace {

// The parameter is an instruction set.
class Loops : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const std::vector<std::string>& sets = HostMachine().instruction_sets;
    if (std::count(sets.begin(), sets.end(), GetParam()) == 0) GTEST_SKIP() << "not on this CPU";
    ASSERT_NE(FindProbeLoops(GetParam()), nullptr);
  }
  static const ProbeLoops& loops() { return *FindProbeLoops(GetParam()); }
};

TEST_P(Loops, DoEveryMultiplyAddThatTheyCount) {
  EXPECT_EQ(loops().instruction_set, GetParam());
  EXPECT_EQ(loops().fp32.multiply_adds_per_step, 2 * loops().fp64.multiply_adds_per_step);
  for (const ComputeLoop& loop : {loops().fp32, loops().fp64, loops().one_chain}) {
    for (const int steps : {0, 1, 7, 1000}) {
      EXPECT_EQ(loop.run(steps, 1, 3), 3.0 * steps * loop.multiply_adds_per_step);
    }
    EXPECT_GT(loop.run(3, 2, 3), loop.run(3, 1, 3)) << "the factor must take part";
  }
}

TEST(DotLoops, DoEveryMultiplyAddThatTheyCount) {
  for (const DotLoop& dot : DotLoops()) {
    if (!dot.is_usable()) continue;
    for (const int steps : {0, 1, 7, 1000}) {
      EXPECT_EQ(dot.loop.run(steps, 2, 3), 6.0 * steps * dot.loop.multiply_adds_per_step)
          << dot.loop.name;
    }
  }
}

// What a pass should do to a copy of the buffer. Returns the sum that it should give.
std::uint64_t StreamPlainly(const StreamLoop& loop, const StreamArrays& arrays) {
  std::uint64_t total = 0;
  for (int group = 0; group < loop.groups; ++group) {
    for (std::size_t i = 0; i < arrays.words; ++i) {
      std::uint64_t* word = arrays.first + group * loop.arrays_per_group * arrays.stride + i;
      std::uint64_t sum = 0;
      for (int read = 0; read < loop.reads; ++read) sum += word[read * arrays.stride];
      if (loop.writes == 0) total += sum;
      if (loop.writes == 1) word[(loop.arrays_per_group - 1) * arrays.stride] = sum + 1;
    }
  }
  return total;
}

TEST_P(Loops, ReadAndWriteEveryWordThatTheyCountAndNoOther) {
  constexpr std::size_t kWords = 3 * kStreamBlockWords;
  constexpr std::size_t kStride = 4 * kStreamBlockWords;
  constexpr int kPasses = 3;
  ASSERT_GT(loops().stream_count, 0U);
  for (std::size_t i = 0; i < loops().stream_count; ++i) {
    const StreamLoop& loop = loops().streams[i];
    alignas(64) std::uint64_t actual[9 * kStride];
    std::iota(std::begin(actual), std::end(actual), 1000);
    std::vector<std::uint64_t> expected(std::begin(actual), std::end(actual));
    std::uint64_t sum = 0;
    for (int pass = 0; pass < kPasses; ++pass) {
      sum += StreamPlainly(loop, {expected.data(), kStride, kWords});
    }
    EXPECT_EQ(loop.run({actual, kStride, kWords}, kPasses), sum) << loop.name;
    EXPECT_TRUE(std::equal(expected.begin(), expected.end(), actual)) << loop.name;
  }
}

TEST_P(Loops, CoverTheFootprintWithArraysThatDoNotOverlap) {
  for (const std::size_t bytes : {12U << 10, 100'000U, 3'000'001U}) {
    const StreamBuffer buffer(bytes);
    for (std::size_t i = 0; i < loops().stream_count; ++i) {
      const StreamLoop& loop = loops().streams[i];
      const StreamArrays arrays = buffer.ArraysFor(loop);
      const std::size_t covered = arrays.words * 8 * loop.groups * loop.arrays_per_group;
      EXPECT_LE(covered, bytes) << loop.name;
      EXPECT_GT(covered, bytes - 4096) << loop.name;
      EXPECT_GE(arrays.stride, arrays.words) << loop.name;
    }
  }
}

TEST_P(Loops, ShortRunsTakeUpWhereTheLastOneEnded) {
  const StreamLoop* update = loops().streams;
  while (update->name != std::string_view("update")) ++update;
  StreamBuffer buffer(10 * kStreamBlockWords * sizeof(std::uint64_t));
  buffer.Fill();
  const StreamArrays arrays = buffer.ArraysFor(*update);
  const std::uint64_t start = arrays.first[0];
  for (const int blocks : {3, 4, 35, 1}) buffer.Advance(*update, blocks);
  for (std::size_t i = 0; i < arrays.words; ++i) {
    ASSERT_EQ(arrays.first[i] - start, i < 3 * kStreamBlockWords ? 5U : 4U) << i;
  }
}

#ifdef __aarch64__
const auto kProbedSets = testing::Values("NEON");
#else
const auto kProbedSets = testing::Values("SSSE3", "AVX2", "AVX-512");
#endif
INSTANTIATE_TEST_SUITE_P(Probe, Loops, kProbedSets,
                         [](const auto& set) { return ReplaceAll(set.param, "-", ""); });

}  // namespace
}  // namespace peakgate

#include "diagnosis/profiling/gains.h"

#include <gtest/gtest.h>

#include <random>

#include "causes/slower_functions.h"
#include "elf/elf_file.h"

asm(".pushsection .text\n.type nops,%function\nnops:\n.rept 64\nnop\n.endr\n.popsection");

namespace peakgate {
namespace {

// What so many samples of functions with these times might show.
TimeUse Sampled(const std::vector<double>& seconds, int samples, std::mt19937& random) {
  TimeUse use{.samples = samples};
  for (std::size_t i = 0; i < seconds.size(); ++i) {
    use.hotspots.push_back({.owner = std::string(1, static_cast<char>('a' + i)), .frames = {{}}});
    use.seconds += seconds[i];
  }
  std::discrete_distribution<std::size_t> function(seconds.begin(), seconds.end());
  for (int sample = 0; sample < samples; ++sample)
    use.hotspots[function(random)].share += 1.0 / samples;
  return use;
}

std::string Named(const TimeUse& before, const TimeUse& after) {
  Symbols symbols;
  std::string names;
  for (const Gain& gain : FindGains(before, after, symbols)) names += gain.function;
  return names;
}

TEST(Gains, FivePercentInOneOfSeveralFunctionsIsLaidOnThatOne) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 10; ++trial) {
    EXPECT_EQ(Named(Sampled({50, 20, 30}, 10000, random), Sampled({50, 25, 30}, 10000, random)),
              "b");
  }
}

TEST(Gains, TooFewLooksNameNothingRatherThanTheWrongFunction) {
  std::mt19937 random(1);
  int wrong = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const std::string names =
        Named(Sampled({50, 20, 30}, 100, random), Sampled({50, 25, 30}, 100, random));
    wrong += names.empty() || names == "b" ? 0 : 1;
  }
  EXPECT_LE(wrong, 1);
}

TEST(Gains, ErrorInTheTotalIsNotLaidOnAnUnchangedFunction) {
  std::mt19937 random(1);
  TimeUse after = Sampled({18, 40}, 2000, random);
  after.seconds = 98;
  EXPECT_EQ(Named(Sampled({18, 6}, 2000, random), after), "b");
}

TEST(Gains, FunctionThatOnlyGotANameIsNotNew) {
  std::mt19937 random(1);
  TimeUse before = Sampled({10, 80}, 2000, random);
  before.hotspots[1].owner = "code without symbols";
  before.hotspots[1].frames = {{.is_own = true}};
  EXPECT_EQ(Named(before, Sampled({60, 80}, 2000, random)), "a");
}

TEST(Gains, LargestComesFirstAndANewFunctionCounts) {
  std::mt19937 random(1);
  EXPECT_EQ(Named(Sampled({50, 10}, 2000, random), Sampled({50, 40, 60}, 2000, random)), "cb");
}

// The same instructions at any offset.
Hotspot NopsAt(std::uint64_t offset) {
  const fs::path file = fs::read_symlink("/proc/self/exe");
  const ElfFile program(file);
  for (const auto& [name, entry] : program.SymbolTable()) {
    if (name == "nops") return {.frames = {{file, true, {"nops", entry.st_value + offset, 16}}}};
  }
  return {};
}

TEST(Gains, WhatAMoveCostsOrSavesBelongsToTheFunctionThatMoved) {
  const Hotspot before = NopsAt(0);
  const Hotspot after = NopsAt(16);
  const std::vector<Gain> gains = {{"moved", 10, 11, "", &before, &after},
                                   {"stayed", 20, 22, "", &before, &before}};
  std::vector<Gain> unlucky = gains;
  DiscountMoves(3, unlucky);
  ASSERT_EQ(unlucky.size(), 1);
  EXPECT_EQ(unlucky[0].function, "stayed");
  EXPECT_EQ(unlucky[0].new_seconds, 22);

  std::vector<Gain> lucky = gains;
  KeepLuckToMoves(1.1, lucky);
  ASSERT_EQ(lucky.size(), 1);
  EXPECT_EQ(lucky[0].function, "moved");
  EXPECT_EQ(lucky[0].new_seconds, 11);
}

}  // namespace
}  // namespace peakgate

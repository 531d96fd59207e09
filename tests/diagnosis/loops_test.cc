#include <gmock/gmock.h>

#include <random>

#include "diagnosis/loops/loop_study.h"
#include "diagnosis/rules.h"

namespace peakgate {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using namespace std::string_literals;

// A loop whose instructions use rax for their data, as if it had been stepped.
class SteppedLoop {
 public:
  // It ends with a jump back.
  explicit SteppedLoop(std::vector<std::string> code) {
    code.emplace_back("\x75\xf0");
    for (const std::string& bytes : code) {
      const std::uint64_t address = 0x1000 + 16 * bursts_.code.size();
      bursts_.code[address] = {"loop", address, bytes};
      hotspots_.push_back(
          {.frames = {{.file = "loop", .address = address}}, .share = 1.0 / code.size()});
    }
  }

  // `data` gives rax in an iteration.
  void Run(const std::function<std::uint64_t(std::uint64_t)>& data, pid_t thread = 1) {
    for (std::uint64_t burst = 0; burst < 8; ++burst) {
      Bursts::Burst& steps = bursts_.all.emplace_back(Bursts::Burst{thread});
      for (std::uint64_t i = 0; i < 100; ++i) {
        std::vector<std::uint64_t> registers(16, 0x7000'0000'0000);
        registers[0] = 0x1000'0000 + data(100 * burst + i);
        for (const auto& [address, code] : bursts_.code)
          steps.steps.push_back({address, registers});
      }
    }
  }

  GapFacts Facts() const {
    const Machine machine{.instruction_sets = {"AVX2"},
                          .caches = {{1, 32 << 10, 1, 1}, {2, 1 << 20, 1, 1}}};
    Symbols symbols;
    return {.loop = StudyHotLoop(bursts_, {.seconds = 1e-3}, hotspots_, machine, symbols)};
  }

 private:
  Bursts bursts_;
  std::vector<Hotspot> hotspots_;
};

std::vector<std::string> GapIdsOf(const GapFacts& facts) {
  std::vector<std::string> ids;
  for (const Finding& finding : FindGapCauses(facts)) ids.emplace_back(NameOf(finding.id));
  return ids;
}

std::string AddFromMemory() { return "\xc5\xfc\x58\x00"s; }  // vaddps ymm0, ymm0, [rax]
std::string LoadVector() { return "\xc5\xfc\x10\x08"; }      // vmovups ymm1, [rax]

TEST(HotLoop, OneAccumulatorIsAChainUnlessTheRoofIsNear) {
  SteppedLoop loop({AddFromMemory()});
  loop.Run([](std::uint64_t i) { return 32 * i; });
  GapFacts facts = loop.Facts();
  EXPECT_EQ(facts.loop->mix.vector_bits, 256);
  EXPECT_NEAR(facts.loop->mix.loads, 1, 1e-9);
  EXPECT_EQ(facts.loop->level, Level::kL1);
  EXPECT_THAT(GapIdsOf(facts), ElementsAre("dependency-chain"));
  facts.roof_share = 0.8;
  EXPECT_THAT(GapIdsOf(facts), IsEmpty());
}

TEST(HotLoop, ZeroingTheAccumulatorBreaksTheChain) {
  SteppedLoop loop({"\xc5\xfc\x57\xc0", AddFromMemory()});
  loop.Run([](std::uint64_t i) { return 32 * i; });
  EXPECT_THAT(GapIdsOf(loop.Facts()), IsEmpty());
}

TEST(HotLoop, OnlyJumpsThroughMuchDataAreCacheMisses) {
  for (const std::uint64_t bytes : {16 << 10, 64 << 20}) {
    SteppedLoop loop({LoadVector()});
    std::mt19937 random(1);
    loop.Run([&](std::uint64_t /*iteration*/) { return random() % bytes; });
    EXPECT_EQ(GapIdsOf(loop.Facts()),
              std::vector<std::string>(bytes > 1 << 20 ? 1 : 0, "cache-misses"));
  }
}

TEST(HotLoop, StoresOfTwoThreadsMustShareALine) {
  for (const std::uint64_t apart : {8, 64}) {
    SteppedLoop loop({"\x48\x89\x08"});  // mov [rax], rcx
    loop.Run([](std::uint64_t /*iteration*/) { return 0; }, 1);
    loop.Run([&](std::uint64_t /*iteration*/) { return apart; }, 2);
    EXPECT_EQ(GapIdsOf(loop.Facts()),
              std::vector<std::string>(apart == 8 ? 1 : 0, "false-sharing"));
  }
}

TEST(HotLoop, AllLoadsOfALineWaitForItsMiss) {
  SteppedLoop loop({"\x48\x03\x48\x08", "\x48\x8b\x00"s});  // add rcx, [rax + 8]; mov rax, [rax]
  std::mt19937 random(1);
  loop.Run([&](std::uint64_t /*iteration*/) { return random() % (1 << 20) * 64; });
  EXPECT_GT(loop.Facts().loop->cache_misses.gain, 30);
}

TEST(HotLoop, WhatWasMeasuredComesFirst) {
  SteppedLoop loop({AddFromMemory()});
  loop.Run([](std::uint64_t i) { return 32 * i; });
  GapFacts facts = loop.Facts();
  facts.flushed_speedup = 1.5;
  EXPECT_THAT(GapIdsOf(facts), ElementsAre("denormals", "dependency-chain"));
}

}  // namespace
}  // namespace peakgate

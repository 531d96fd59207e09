#include "gate/limits/roofs.h"

#include <gmock/gmock.h>

#include "client/description.h"
#include "support/error_text.h"

namespace peakgate {
namespace {

using testing::HasSubstr;

Workload Idle() {
  return Workload([] {});
}

double PeakOf(const RoofSource& roof) { return roof.probe->Run(std::chrono::seconds(0)).peak; }

TEST(Roofs, AComputeSpecCountsForEachCoreAndTheHigherUnitIsTheDefault) {
  const HardwareSpec spec{.vector_flops_per_second_per_core = {{Precision::kFp32, 10}},
                          .matrix_flops_per_second_per_core = {{Precision::kFp32, 80}}};
  EXPECT_EQ(PeakOf(ComputeRoof(Idle().Flops<float>(1).description(), 3, spec)), 240);
  EXPECT_EQ(PeakOf(ComputeRoof(Idle().Flops<float>(1, Unit::kVector).description(), 3, spec)), 30);
}

TEST(Roofs, AMemorySpecIsOfTheWholeMachineAndColdCacheMeansMemory) {
  const HardwareSpec spec{.cache_bytes_per_second_per_core = {{Level::kL1, 100}},
                          .memory_bytes_per_second = 7};
  EXPECT_EQ(PeakOf(BandwidthRoof(Idle().Bytes(64, Level::kL1).description(), 2, spec)), 200);
  EXPECT_EQ(PeakOf(BandwidthRoof(Idle().Bytes(64).ColdCache().description(), 2, spec)), 7);
  EXPECT_EQ(PeakOf(BandwidthRoof(Idle().Bytes(64).WorkingSet(1e12).description(), 2, spec)), 7);
}

TEST(Roofs, ReadsAndWritesPickThePatternsOfTheSameMix) {
  if (!MakeBandwidthProbe(1, 1)) GTEST_SKIP() << "no probe fits";
  const auto pattern_of = [](const Workload& workload) {
    return BandwidthRoof(workload.description(), 1, {}).probe->Describe();
  };
  using testing::ContainsRegex;
  EXPECT_THAT(pattern_of(Idle().Reads(4096)), ContainsRegex("^[^ ]+ read( x.)?$"));
  EXPECT_THAT(pattern_of(Idle().Writes(4096)), HasSubstr("fill"));
  EXPECT_THAT(pattern_of(Idle().Reads(4096).Writes(4096)), HasSubstr("copy"));
  EXPECT_THAT(pattern_of(Idle().Writes(4096).Reads(8192)), HasSubstr("triad"));
  EXPECT_THAT(pattern_of(Idle().Reads(9000).Writes(1000)), ContainsRegex("read.* and .*triad"));
  EXPECT_EQ(Idle().Reads(9000).Writes(1000).description().bytes, 10000);
}

TEST(Roofs, NoCountOfBytesIsLost) {
  for (const Workload& twice :
       {Idle().Reads(1).Reads(2), Idle().Bytes(1).Writes(2), Idle().Reads(1).Bytes(2)})
    EXPECT_THAT(ErrorTextOf([&] { CheckDescription(twice.description()); }),
                HasSubstr("once each"));
  EXPECT_NO_THROW(CheckDescription(Idle().Reads(1).Writes(0).description()));
}

TEST(Roofs, WhatIsMissingIsNamed) {
  EXPECT_THAT(ErrorTextOf([] { ComputeRoof(Idle().description(), 1, {}); }), HasSubstr("Flops<T>"));
  EXPECT_THAT(ErrorTextOf([] { BandwidthRoof(Idle().description(), 1, {}); }), HasSubstr("Bytes("));
  EXPECT_THAT(
      ErrorTextOf([] { ComputeRoof(Idle().Flops<float>(1, Unit::kMatrix).description(), 1, {}); }),
      HasSubstr("peakgate.json"));
  EXPECT_THAT(ErrorTextOf([] { ComputeRoof(Idle().Flops<Fp16>(1).description(), 1, {}); }),
              HasSubstr("On(gpu)"));
}

}  // namespace
}  // namespace peakgate

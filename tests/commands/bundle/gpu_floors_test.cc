#include <gtest/gtest.h>

#include <utility>
#include <vector>

#include "gpu_bench/floors.h"

namespace peakgate::kernels {
namespace {

GpuAttributes BoardWith(const char* architecture, int multiprocessors, double memory_clock_mhz) {
  return {.architecture = architecture,
          .multiprocessors = multiprocessors,
          .memory_clock_mhz = memory_clock_mhz};
}

// The lowest published percentages of the datasheet for a healthy board; 0 where there is none.
// Hopper's 16-bit figure is converted from the datasheet's TFLOP/s to the computed peak's.
struct Published {
  const char* name;
  GpuAttributes board;
  double fp32_gemm;
  double half_gemm;
  double memory;
};

std::vector<Published> PublishedBoards() {
  return {{"A100", BoardWith("sm_80", 108, 1593), 98, 83, 77},
          {"H100", BoardWith("sm_90", 132, 2619), 78, 100 * 0.77 * 989 / 1070.5, 76},
          {"H200", BoardWith("sm_90", 132, 3201), 77, 100 * 0.77 * 989 / 1070.5, 65},
          {"RTX 3090", BoardWith("sm_86", 82, 9751), 70, 106, 84},
          {"RTX 4090", BoardWith("sm_89", 128, 10501), 56, 98, 85},
          {"T4", BoardWith("sm_75", 40, 5001), 51, 0, 76},
          {"L4", BoardWith("sm_89", 58, 6251), 38, 0, 88},
          {"RX 7900 XTX", BoardWith("gfx1100", 48, 1250), 38, 78, 58},
          {"MI300X", BoardWith("gfx942", 304, 1300), 0, 51, 46}};
}

TEST(GpuFloors, EveryHealthyBoardPassesWithRoomAndFailsAtTwoThirdsOfItsSpeed) {
  for (const Published& healthy : PublishedBoards()) {
    const GpuFloors floors = FloorsFor(healthy.board, 300);
    for (const auto& [floor, percent] : {std::pair{floors.fp32_gemm, healthy.fp32_gemm},
                                         std::pair{floors.half_gemm, healthy.half_gemm},
                                         std::pair{floors.memory, healthy.memory}}) {
      if (percent == 0) continue;
      EXPECT_LT(floor, 0.8 * percent / 100) << healthy.name;
      EXPECT_GT(floor, 2.0 / 3 * percent / 100) << healthy.name;
    }
  }
}

TEST(GpuFloors, AT4MayFallToItsBaseClockButMustUseItsTensorCores) {
  const double floor = FloorsFor(BoardWith("sm_75", 40, 5001), 70).half_gemm;
  EXPECT_LT(floor, 585.0 / 1590);
  EXPECT_GT(floor, 256.0 / 1024);
}

TEST(GpuFloors, AnUnlistedBoardIsHeldToWhatEveryHealthyOneClears) {
  // An A100 for PCIe, whose power limit is lower, has the same chip as the listed one.
  const GpuFloors floors = FloorsFor(BoardWith("sm_80", 108, 1512), 300);
  for (const Published& healthy : PublishedBoards()) {
    const GpuFloors listed = FloorsFor(healthy.board, 300);
    EXPECT_LE(floors.fp32_gemm, listed.fp32_gemm) << healthy.name;
    EXPECT_LE(floors.half_gemm, listed.half_gemm) << healthy.name;
    EXPECT_LE(floors.memory, listed.memory) << healthy.name;
  }
}

TEST(GpuFloors, TheSickVega56FailsOnMemoryAndPassesOnItsLink) {
  const GpuFloors floors = FloorsFor(BoardWith("gfx900", 56, 800), 165);
  EXPECT_LT(72.65 / 409.6, floors.memory);
  EXPECT_LT(72.65 / 409.6, floors.MemoryBoundKernel());
  EXPECT_GT(8.89 / 15.75, floors.host_link);
}

TEST(GpuFloors, ALinkWithHalfItsLanesFailsExceptOnACardThatIsOftenGivenEight) {
  const GpuFloors h100 = FloorsFor(BoardWith("sm_90", 132, 2619), 700);
  for (const double healthy : {9 / 15.75, 21 / 31.5, 48 / 63.0}) EXPECT_GT(healthy, h100.host_link);
  EXPECT_LT(0.88 / 2, h100.host_link);
  EXPECT_GT(0.57 / 2, FloorsFor(BoardWith("sm_75", 40, 5001), 70).host_link);
}

TEST(GpuFloors, ReportedScalingPasses) { EXPECT_GT(15500.0 / 8800, kGpuScalingFloor); }

}  // namespace
}  // namespace peakgate::kernels

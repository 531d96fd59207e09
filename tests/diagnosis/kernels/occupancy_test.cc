#include "machine/gpu/occupancy.h"

#include <cuda_occupancy.h>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>
#include <vector>

namespace peakgate {
namespace {

// The calculator leaves these to the device's attributes.
struct Chip {
  int capability;
  int threads;
  std::size_t shared_kib;
};

int BlocksByCalculator(const Chip& chip, const KernelNeeds& needs, int threads) {
  cudaOccDeviceProp device;
  device.computeMajor = chip.capability / 10;
  device.computeMinor = chip.capability % 10;
  device.maxThreadsPerBlock = 1024;
  device.maxThreadsPerMultiprocessor = chip.threads;
  device.regsPerBlock = device.regsPerMultiprocessor = 65536;
  device.warpSize = 32;
  device.numSms = 1;
  device.reservedSharedMemPerBlock = chip.capability >= 80 ? 1024 : 0;
  device.sharedMemPerBlock = 48 << 10;
  device.sharedMemPerMultiprocessor = chip.shared_kib << 10;
  device.sharedMemPerBlockOptin =
      device.sharedMemPerMultiprocessor - device.reservedSharedMemPerBlock;
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = 1024;
  kernel.numRegs = needs.registers;
  kernel.sharedSizeBytes = needs.shared_bytes;
  kernel.numBlockBarriers = needs.barriers;
  const cudaOccDeviceState state;
  cudaOccResult result{};
  EXPECT_EQ(cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, threads, 0),
            CUDA_OCC_SUCCESS);
  return result.activeBlocksPerMultiprocessor;
}

TEST(KernelOccupancy, IsThatOfNvidiasCalculator) {
  const std::vector<Chip> chips = {
      {60, 2048, 64},   {61, 2048, 96},   {70, 2048, 96},   {75, 1024, 64},  {80, 2048, 164},
      {86, 1536, 100},  {87, 1536, 164},  {89, 1536, 100},  {90, 2048, 228}, {100, 2048, 228},
      {103, 2048, 228}, {110, 1536, 228}, {120, 1536, 100}, {121, 1536, 100}};
  std::mt19937 random(1);
  const auto up_to = [&](int most) { return std::uniform_int_distribution(1, most)(random); };
  for (const Chip& chip : chips) {
    if (chip.capability > 90 && __CUDA_OCC_MAJOR__ < 12) continue;  // the toolkit is older
    for (int trial = 0; trial < 2000; ++trial) {
      const KernelNeeds needs{.registers = up_to(trial % 2 == 0 ? 64 : 255),
                              .shared_bytes = trial % 3 == 0 ? up_to(48 << 10) : 0,
                              .barriers = up_to(trial % 5 == 0 ? 16 : 2) - 1};
      const int threads = up_to(trial % 7 == 0 ? 64 : 1024);
      const int block_lanes = (threads + 31) / 32 * 32;
      ASSERT_DOUBLE_EQ(
          NvidiaOccupancy(fmt::format("sm_{}", chip.capability), needs, threads).value(),
          1.0 * BlocksByCalculator(chip, needs, threads) * block_lanes / chip.threads)
          << "sm_" << chip.capability << ", trial " << trial;
    }
  }
  EXPECT_FALSE(NvidiaOccupancy("sm_200", {}, 32));
}

}  // namespace
}  // namespace peakgate

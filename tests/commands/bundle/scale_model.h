#pragma once

#include <fmt/format.h>

#include <string_view>

#include "built_programs.h"
#include "machine/gpu/stand_ins/stand_in_host.h"

namespace peakgate {

// Stand-in GPUs with so little memory that the suites choose sizes which the CPU can emulate. Their
// peaks are as much lower, so that a call still takes long next to the host's own delays.
class ScaleModel {
 public:
  static constexpr double kMemoryRate = 2e8;
  static constexpr double kLinkRate = 1e7;
  static constexpr double kFlops = 1e9;
  static constexpr double kCopyBlockBytes = 16 << 10;

  explicit ScaleModel(std::string_view name, int count = 1, std::uint64_t memory_bytes = 1 << 20)
      : host_(Shrunk(DatasheetGpu(name), memory_bytes), count), count_(count) {
    SetShares(0.85, 0.85, 0.85);
  }

  stand_in::Card& card(int i = 0) const { return host_.card(i); }

  void SetShares(double memory, double to_device, double to_host) const {
    for (int i = 0; i < count_; ++i) {
      card(i).copy_rate = memory * kMemoryRate;
      card(i).to_device_rate = card(i).peer_rate = to_device * kLinkRate;
      card(i).to_host_rate = to_host * kLinkRate;
    }
  }

  // The entry for peakgate.json.
  static std::string Peaks(double flops = kFlops) {
    return fmt::format(R"("gpus": [{{"memory_gb_per_s": {0}, "host_link_gb_per_s": {1},
        "peer_link_gb_per_s": {1}, "fp32_gflops": {2}, "fp64_gflops": {2}}},
        {{"match": "sm_75", "matrix_fp16_gflops": {2}, "matrix_int8_gflops": {2}}},
        {{"match": "sm_89", "matrix_tf32_gflops": {2}, "matrix_fp8_gflops": {2}}},
        {{"match": "sm_86", "matrix_bf16_gflops": {2}}}])",
                       kMemoryRate / 1e9, kLinkRate / 1e9, flops / 1e9);
  }

  // Each block of a kernel takes `block_seconds`.
  Variables variables(double block_seconds) const {
    Variables variables = host_.variables();
    variables["LD_LIBRARY_PATH"] =
        fmt::format("{}/blas:{}", kEmulatedSuites, variables["LD_LIBRARY_PATH"]);
    variables["STAND_IN_BLOCK_SECONDS"] = fmt::format("{}", block_seconds);
    // Simulated time disturbs no other test, and none disturbs it.
    variables["PEAKGATE_INTERNAL_LOCK_HELD"] = "1";
    return variables;
  }

 private:
  static GpuDevice Shrunk(GpuDevice device, std::uint64_t memory_bytes) {
    device.attributes.memory_bytes = memory_bytes;
    device.before.memory_used_bytes = device.before.memory_reserved_bytes = 0;
    return device;
  }

  StandInHost host_;
  int count_;
};

}  // namespace peakgate

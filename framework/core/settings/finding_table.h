#pragma once

// Every finding, once: ROW(id, name, rule, bears on, change).
//
//   id        its FindingId
//   name      stable: users waive it and scripts match it
//   rule      the function in diagnosis/rules/ that finds it in the Facts. It is FindNothing for a
//             finding that takes two sides or an experiment.
//   bears on  the results that it can explain; the flags are in diagnosis/relevance.cc
//   change    what must have changed since a record for it to explain a failure against that record
//
// Of two findings that are equally likely, the earlier row comes first. The table is a macro so
// that settings can check a waiver's name without depending on the rules.
// clang-format off
#define PEAKGATE_FINDINGS(ROW)                                                                     \
  ROW(kGpuUnavailable, "gpu-unavailable", FindGpuUnavailable, kGpuStart, Never())                  \
  ROW(kGpuArchMismatch, "gpu-arch-mismatch", FindGpuArchMismatch, kGpuStart | kKernelSpeed,        \
      Changed(kCompiledCode, "GPU"))                                                               \
  ROW(kHostBound, "host-bound", FindHostBound, kGeneral, Always())                                 \
  ROW(kGpuThrottled, "gpu-throttled", FindGpuThrottled, kMachineState | kNoise | kKernelSpeed,     \
      Always())                                                                                    \
  ROW(kGpuOccupied, "gpu-occupied", FindGpuOccupied, kMachineState | kNoise | kGpuRoom, Always())  \
  ROW(kPcieDegraded, "pcie-degraded", FindPcieDegraded, kMachineState | kLinkSpeed, Always())      \
  ROW(kNvlinkDown, "nvlink-down", FindNvlinkDown, kMachineState | kLinkSpeed, Always())            \
  ROW(kBlasFallbackKernel, "blas-fallback-kernel", FindBlasFallbackKernel, kCpuSpeed,              \
      Changed(kBlas))                                                                              \
  ROW(kUnoptimizedBuild, "unoptimized-build", FindUnoptimizedBuild, kCpuSpeed,                     \
      Changed(kCompiledCode, "optimisation"))                                                      \
  ROW(kOversubscription, "oversubscription", FindOversubscription, kCpuSpeed | kNoise,             \
      Changed(kVariable, "THREAD"))                                                                \
  ROW(kDenormals, "denormals", FindNothing, kCpuSpeed, Never())                                    \
  ROW(kPageFaults, "page-faults", FindNothing, kCpuSpeed, Never())                                 \
  ROW(kFalseSharing, "false-sharing", FindNothing, kCpuSpeed, Never())                             \
  ROW(kCacheMisses, "cache-misses", FindNothing, kCpuSpeed, Never())                               \
  ROW(kBranchMisses, "branch-misses", FindNothing, kCpuSpeed, Never())                             \
  ROW(kSlowInstruction, "slow-instruction", FindNothing, kCpuSpeed, Never())                       \
  ROW(kDependencyChain, "dependency-chain", FindNothing, kCpuSpeed, Never())                       \
  ROW(kScalarLoop, "scalar-loop", FindNothing, kCpuSpeed, Never())                                 \
  ROW(kNarrowIsa, "narrow-isa", FindNarrowIsa, kCpuSpeed,                                          \
      Changed(kCompiledCode, "instruction set"))                                                   \
  ROW(kCpuContended, "cpu-contended", FindCpuContended, kCpuSpeed | kMachineState | kNoise,        \
      Always())                                                                                    \
  ROW(kSlowerFunction, "slower-function", FindNothing, kGeneral, Never())                          \
  ROW(kCostlierFunction, "costlier-function", FindNothing, kGeneral, Never())                      \
  ROW(kKernelSpills, "kernel-spills", FindNothing, kGeneral, Never())                              \
  ROW(kKernelOccupancy, "kernel-occupancy", FindNothing, kGeneral, Never())                        \
  ROW(kKernelChanged, "kernel-changed", FindNothing, kGeneral, Never())                            \
  ROW(kHostTime, "host-time", FindNothing, kGeneral, Never())                                      \
  ROW(kCodeMoved, "code-moved", FindNothing, kGeneral, Never())                                    \
  ROW(kEnvironmentChanged, "environment-changed", FindNothing, kGeneral, Never())                  \
  ROW(kCodeChanged, "code-changed", FindNothing, kGeneral, Never())                                \
  ROW(kLostThreads, "lost-threads", FindNothing, kGeneral, Never())                                \
  ROW(kTestChanged, "test-changed", FindNothing, kGeneral, Never())                                \
  ROW(kInputChanged, "input-changed", FindNothing, kGeneral, Never())                              \
  ROW(kOptionChanged, "option-changed", FindNothing, kGeneral, Never())                            \
  ROW(kDependencyChanged, "dependency-changed", FindNothing, kGeneral, Never())                    \
  ROW(kMachineDrift, "machine-drift", FindNothing, kGeneral, Never())
// clang-format on

#pragma once

#include <numeric>

#include "machine/cpu/facts.h"

namespace peakgate {

inline CpuList FirstCpus(int count) {
  CpuList cpus(count);
  std::iota(cpus.begin(), cpus.end(), 0);
  return cpus;
}

// Two sockets of 16 cores with 2 logical CPUs each, numbered side by side.
inline HardwareFacts XeonFacts(const CpuList& affinity = FirstCpus(64)) {
  return {.architecture = "x86_64",
          .cpuinfo =
              "processor\t: 0\nvendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 85\n"
              "model name\t: Intel(R) Xeon(R) Gold 6130 CPU @ 2.10GHz\nstepping\t: 4\n"
              "microcode\t: 0x2006e05\ncpu MHz\t\t: 1000.012\nflags\t\t: fpu sse2 hle rtm\n",
          .instruction_sets = {"SSSE3", "SSE4", "AVX", "AVX2", "AVX-512"},
          .topology = SyntheticTopology("pack:2 [numa(memory=100000000000)] l3:1(size=23068672) "
                                        "l2:16(size=1048576) l1d:1(size=32768) core:1 pu:2",
                                        affinity)};
}

}  // namespace peakgate

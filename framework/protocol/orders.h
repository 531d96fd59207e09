#pragma once

#include <cstdint>
#include <string>
#include <vector>
#include "protocol/workload.h"

// What the tool asks of a test program while it works on one of its requests.
namespace peakgate {

// Answered by a WorkloadReport.
struct WorkloadOrder {
  static constexpr const char* kType = "workload_order";
  enum class Kind {
    kOpen,          // makes the contexts of its GPUs
    kWarmUp,        // within `duration`
    kWarmUpLonger,  // for a surer count of its cores
    kSample,        // of `slice`
    kTypicalTime,   // its median or percentile, from about `duration` of calls
    kParkThreads,   // until the next order
    kSettleHeap,    // as a worker does
  };
  Kind kind = Kind::kOpen;
  int workload = 0;  // in the request
  Slice slice;
  Seconds duration{};
  Profile profile;
};

struct WorkloadReport {
  static constexpr const char* kType = "workload_report";
  Profile profile;
  double seconds = 0;
  // Of those, the time without a CPU: what the caller surely lost, and all that threads may have.
  double least_wait = 0;
  double most_wait = 0;
  std::uint64_t samples = 0;
  int cpu = 0;  // where the caller waits for the next order
};

// Answered by a ProcessReport.
struct ProcessOrder {
  static constexpr const char* kType = "process_order";
  std::string print;  // for its standard output
  bool read_gpu_memory = false;
};

struct GpuMemory {
  int index = 0;
  std::uint64_t free_bytes = 0;
  std::uint64_t total_bytes = 0;
};

struct ProcessReport {
  static constexpr const char* kType = "process_report";
  LoadedLibraries libraries;
  std::string blas_kernel;            // of an OpenBLAS that is linked into the program itself
  Seconds cpu_time{};                 // with that of the children that it has waited for
  Seconds waited{};                   // for a CPU, by all its threads
  std::vector<GpuMemory> gpu_memory;  // of the GPUs on which it has a context
};

void Map(Codec& codec, WorkloadOrder& message);
void Map(Codec& codec, WorkloadReport& message);
void Map(Codec& codec, ProcessOrder& message);
void Map(Codec& codec, ProcessReport& message);

}  // namespace peakgate

#pragma once

#include <string>

#include "scratch_consumer.h"

namespace peakgate::accuracy {

struct LargeOptions {
  std::string steps;      // a filter
  std::string workloads;  // a filter; "*" stands for the compute and system calls under 1 ms
  int runs = 0;
};

// Prints a Markdown table, a row at a time.
void MeasureLargeSuites(const ScratchConsumer& consumer, const fs::path& work_dir,
                        const LargeOptions& options);

}  // namespace peakgate::accuracy

#pragma once

#include <string>
#include <vector>

#include "peakgate/machine.h"

namespace peakgate {

struct ComputePeak {
  Precision precision = Precision::kFp64;
  int cores = 1;
  double flops_per_second = 0;
  std::string probe;
};

struct BandwidthPeak {
  Level level = Level::kMemory;
  int cores = 1;
  double footprint_bytes = 0;
  double bytes_per_second = 0;
  std::string probe;
  double read_bytes_per_second = 0;  // of a loop that only reads
};

struct Peaks {
  std::vector<ComputePeak> compute;
  std::vector<BandwidthPeak> bandwidth;
};

// Each precision and level on 1, 2, 4, ... and all usable cores. Empty where no probe fits.
Peaks MeasurePeaks();

}  // namespace peakgate

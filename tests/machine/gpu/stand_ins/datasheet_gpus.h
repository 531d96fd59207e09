#pragma once

#include <string_view>
#include <vector>

#include "machine/gpu/gpu_facts.h"

// GPUs made up from datasheets and public listings of their attributes. None was recorded here.
namespace peakgate {

struct DatasheetEntry {
  const char* name;
  const char* architecture;
  // As the runtime reports them.
  int multiprocessors;
  double clock_mhz;
  double memory_clock_mhz;
  int memory_bus_bits;
  // As the datasheet gives them, at its own clocks.
  double fp32_gflops;
  double fp64_gflops;
  double tensor_fp16_gflops;  // 0 without such units
  double memory_gb_per_s;
  double datasheet_clock_mhz;
  double datasheet_tensor_clock_mhz;
  // What else a stand-in needs.
  int memory_gib;
  double l2_mib;
  int pcie_generation;
  int watts;
};

const std::vector<DatasheetEntry>& DatasheetEntries();

// A healthy, idle card whose name starts so, with its state under load. As on a real one, its
// clocks and its link fall back at rest.
GpuDevice DatasheetGpu(std::string_view name);

// The cards on successive PCI addresses, with a driver for each vendor.
GpuFacts HostWith(std::vector<GpuDevice> devices);

}  // namespace peakgate

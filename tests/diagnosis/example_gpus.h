#pragma once

#include "examples.h"

namespace peakgate {

// A healthy card, made up from datasheet figures, that idles with a slowed link and then works.
inline Facts FactsWithGpu(const std::string& architecture, const std::string& features = "") {
  const Vendor vendor = architecture.starts_with("gfx") ? Vendor::kAmd : Vendor::kNvidia;
  const GpuState idle{.utilization = 0,
                      .memory_used_bytes = 3 << 20,
                      .memory_reserved_bytes = 400 << 20,
                      .processes = std::vector<GpuProcess>(),
                      .clock_mhz = 300,
                      .max_clock_mhz = 1590,
                      .memory_clock_mhz = 405,
                      .max_memory_clock_mhz = 5001,
                      .power_limit_watts = 70,
                      .default_power_limit_watts = 70,
                      .link = {1, 16},
                      .max_link = {4, 16},
                      .card_max_link = {4, 16}};
  GpuState loaded = idle;
  loaded.utilization = 0.99;
  loaded.clock_mhz = 1500;
  loaded.memory_clock_mhz = 5001;
  loaded.link = {4, 16};
  Facts facts = ExampleFacts();
  facts.gpus.stacks = {{vendor, "550.54.15", "13.0"}};
  facts.gpus.devices = {{.index = 0,
                         .attributes = {.vendor = vendor,
                                        .name = "Card",
                                        .architecture = architecture,
                                        .features = features,
                                        .pci_address = "0000:3b:00.0",
                                        .memory_bytes = std::uint64_t{16} << 30},
                         .before = idle,
                         .under_load = loaded}};
  return facts;
}

}  // namespace peakgate

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "peakgate/machine.h"

namespace peakgate {

enum class Vendor { kNvidia, kAmd };

struct PcieLink {
  int generation = 0;  // both are 0 where unknown
  int width = 0;
};

// What a GPU is, as its runtime reports it. A number is 0 where it is unknown.
struct GpuAttributes {
  Vendor vendor = Vendor::kNvidia;
  std::string name;          // may be wrong: a Vega 56 can call itself a Vega 64
  std::string architecture;  // "sm_90", "gfx90a"
  std::string features;      // AMD's "sramecc+:xnack-"
  std::string pci_address;   // "0000:3b:00.0"
  int multiprocessors = 0;   // on RDNA, work-group processors of two compute units each
  double clock_mhz = 0;
  double memory_clock_mhz = 0;
  int memory_bus_bits = 0;
  std::uint64_t memory_bytes = 0;
  std::uint64_t l2_bytes = 0;
  bool integrated = false;  // it shares the host's memory
};

// A GPU by its number among those that this process may see, which is its number in CUDA or HIP.
// Nothing here throws for a GPU that is missing, and only WhyUnusable makes a context.
class Gpu {
 public:
  explicit Gpu(int index = 0) : index_(index) {}

  int index() const { return index_; }
  bool Exists() const;
  // Empty when this process can use it. Otherwise the reason, such as that another one holds it.
  std::string WhyUnusable() const;
  // Empty for a GPU that does not exist.
  const GpuAttributes& Attributes() const;
  // The widest and fastest link that both the card and its slot allow.
  PcieLink HostLink() const;
  // The board's default power limit; 0 where unknown.
  double PowerLimitWatts() const;
  // A footprint above this does not fit its caches.
  std::uint64_t CacheBytes() const;

  // The peaks that the assertions use, in FLOP/s and bytes/s: the spec in peakgate.json, or else
  // the datasheet figure. Nothing where the GPU has no such unit, or the peak is unknown.
  std::optional<double> PeakFlops(Precision precision, std::optional<Unit> unit = {}) const;
  std::optional<double> PeakBandwidth(Level level = Level::kMemory) const;

 private:
  int index_;
};

// All that this process may see; none without a driver, or without peakgate::cuda or peakgate::hip.
std::vector<Gpu> Gpus();

}  // namespace peakgate

#include "diagnosis/kernels/kernel.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/system/text.h"
#include "machine/gpu/vendor_traits.h"

namespace peakgate {

std::string ArchitectureOf(const Kernel& kernel) {
  return TraitsOf(kernel.vendor).architecture_of(kernel.target);
}

std::optional<double> OccupancyOf(const Kernel& kernel, int block_threads) {
  if (kernel.form != Kernel::Form::kNative) return std::nullopt;
  const std::string architecture = ArchitectureOf(kernel);
  const auto at = [&](int threads) {
    return TraitsOf(kernel.vendor).occupancy(architecture, kernel.needs, threads);
  };
  if (block_threads > 0) return at(block_threads);
  std::optional<double> best;
  for (int threads = 32; threads <= 1024 && best != 1.0; threads += 32) {
    best = std::max(best, at(threads));
  }
  return best;
}

std::string Describe(const Spills& spills) {
  std::vector<std::string> parts;
  if (spills.stored_bytes > 0 || spills.loaded_bytes > 0) {
    parts.push_back(
        fmt::format("{} bytes stored, {} loaded", spills.stored_bytes, spills.loaded_bytes));
  }
  if (spills.vector_registers > 0)
    parts.push_back(FormatCount(spills.vector_registers, "register"));
  if (spills.scalar_registers > 0) {
    parts.push_back(FormatCount(spills.scalar_registers, "scalar register"));
  }
  return parts.empty() ? "none" : Join(parts, ", ");
}

}  // namespace peakgate

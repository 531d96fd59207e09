#include "peakgate/sweep.h"

#include "base/strings.h"
#include "protocol/workload.h"

namespace peakgate {
namespace {

std::string FaultOfSizes(const std::vector<std::int64_t>& sizes) {
  constexpr std::size_t kMostSizes = 256;
  if (sizes.size() < 2 || sizes.size() > kMostSizes)
    return Printf("Sweep: give 2 to %zu sizes, not %zu", kMostSizes, sizes.size());
  if (sizes.front() < 1) return "Sweep: a size is at least 1, not " + std::to_string(sizes.front());
  for (std::size_t i = 1; i < sizes.size(); ++i) {
    if (sizes[i] > sizes[i - 1]) continue;
    return "Sweep: the sizes must rise, and " + std::to_string(sizes[i]) + " follows " +
           std::to_string(sizes[i - 1]);
  }
  return "";
}

}  // namespace

Sweep::Sweep(const std::vector<std::int64_t>& sizes,
             const std::function<Workload(std::int64_t)>& make)
    : fault_(FaultOfSizes(sizes)) {
  if (!fault_.empty()) return;
  for (const std::int64_t size : sizes) {
    Description& description = workloads_.emplace_back(make(size)).description_;
    description.name = NameWithSize(description.name, size);
    description.size = size;
  }
}

}  // namespace peakgate

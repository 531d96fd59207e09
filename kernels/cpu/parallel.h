#pragma once

#include <cstddef>
#include <functional>

namespace peakgate::kernels {

// Calls task(0) to task(threads - 1) side by side, the first on the calling thread, and rethrows
// what one of them threw. The other threads sleep between calls: spinning would take time from
// whatever is measured next.
void RunOnThreads(int threads, const std::function<void(int)>& task);

struct Range {
  std::size_t begin = 0;
  std::size_t size = 0;
};

// One of `parts` nearly equal parts of [0, total). Each begins at a multiple of `granule`.
Range PartOf(std::size_t total, std::size_t granule, int part, int parts);

}  // namespace peakgate::kernels

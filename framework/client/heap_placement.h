#pragma once

#include <cstdint>
#include <functional>

namespace peakgate {

// Makes the next allocations start at `offset` within a page.
//
// Where a buffer lies within a cache line and a page can change a loop's time by tens of percent,
// and it follows from everything allocated before: the program's path, the other tests' names. Left
// alone, that would be a steady bias between two binaries. Both workers of a pair get the same
// offset, and each pair another. It works on glibc's allocator, and does no harm on others.
void PlaceHeap(std::uint32_t offset);

// The same for the blocks that a workload allocates in each call. The few holes that paths and
// variables leave are used up, but a fragmented heap stays so. `layout` decides how much room is
// left at the top. With another allocator, it decides how full the runs of each size are.
void SettleHeap(std::uint32_t layout);

// Calls `work` from the place within a page of the stack that `layout` decides.
void RunAtStackOffset(std::uint32_t layout, const std::function<void()>& work);

}  // namespace peakgate

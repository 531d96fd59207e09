// Built with -Os, under which GCC aligns nothing.

#include "edit.h"
#include "workloads.h"

namespace accuracy {

// Never called.
void UnrelatedSmallCode() { asm volatile(".skip %c0" : : "i"(1 + kEarlierAllocations % 61)); }

std::uint64_t SumOfSmallCode(const std::vector<int>& values) {
  std::uint64_t sum = 0;
  for (const int value : values) {
    sum += value;
    asm volatile("" : "+r"(sum));
  }
  return sum;
}

}  // namespace accuracy

#include <string>
#include <vector>

#include "edit.h"

namespace accuracy {
namespace {

// Leaves live blocks and holes on the heap, as another test's globals would.
std::vector<std::string> UseHeap(int allocations) {
  asm volatile("" : "+r"(allocations));  // the same code for every count
  std::vector<std::string> blocks(allocations);
  for (int i = 0; i < allocations; ++i) blocks[i].assign(24 + i * 137 % 1500, 'x');
  for (int i = 0; i < allocations; i += 3) std::string().swap(blocks[i]);
  return blocks;
}

const std::vector<std::string> kEarlierBlocks = UseHeap(kEarlierAllocations);

}  // namespace

// Never called. It nearly fills 64 bytes, so that a small addition also moves aligned code.
__attribute__((aligned(64))) void UnrelatedTestCode() {
  asm volatile(".skip %c0" : : "i"(56 + kAddedTestBytes));
}

}  // namespace accuracy

#include <bit>

#include "edit.h"
#include "workloads.h"

namespace accuracy {
namespace {

// Each step takes one cycle and needs the one before it. There is no loop, whose exit would be
// predicted better at one length than at another.
template <int kSteps>
inline __attribute__((always_inline)) std::uint64_t Mix(std::uint64_t state, std::uint64_t key) {
  if constexpr (kSteps == 0) {
    return state;
  } else {
    state = kSteps % 2 == 0 ? state ^ key : std::rotl(state, 7);
    asm volatile("" : "+r"(state));
    return Mix<kSteps - 1>(state, key);
  }
}

}  // namespace

// The state runs on from call to call, so calls cannot overlap and hide added steps.
Work MakeChain() {
  constexpr int kSteps = (80 * kWorkPercent + 50) / 100;
  return [state = std::uint64_t{1}]() mutable {
    state = Mix<kSteps>(state, 0x9e3779b97f4a7c15);
    return state;
  };
}

}  // namespace accuracy

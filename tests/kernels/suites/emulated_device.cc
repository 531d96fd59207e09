// Joins the emulated kernels to a stand-in runtime, so that the real suites can run on the two.

#include <dlfcn.h>

#include <cstdlib>
#include <set>
#include <stdexcept>

#include "kernels/emulated_gpu.h"

namespace peakgate::kernels::gpu {
namespace {

// Each block takes the time in STAND_IN_BLOCK_SECONDS. A launch is computed only the first time,
// which is the one that a suite checks, and under STAND_IN_DEAD_KERNELS never.
bool OnStandIn(StreamHandle stream, unsigned blocks, const std::string& identity) {
  static auto* const kBusy =
      reinterpret_cast<void (*)(void*, double)>(::dlsym(RTLD_DEFAULT, "StandInBusy"));
  const char* const seconds = std::getenv("STAND_IN_BLOCK_SECONDS");
  if (kBusy == nullptr || seconds == nullptr) throw std::logic_error("this needs a stand-in host");
  kBusy(stream, blocks * std::strtod(seconds, nullptr));
  static std::set<std::string> computed;
  return computed.insert(identity).second && std::getenv("STAND_IN_DEAD_KERNELS") == nullptr;
}

[[maybe_unused]] const bool kJoined = (on_emulated_launch = OnStandIn) != nullptr;

}  // namespace
}  // namespace peakgate::kernels::gpu

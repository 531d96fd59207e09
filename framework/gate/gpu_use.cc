#include "gate/gpu_use.h"

#include <fmt/format.h>
#include <algorithm>
#include <utility>
#include "machine/gpu/gpu_fingerprint.h"

namespace peakgate {

void BeginGpuUse(Assertion& assertion, const std::vector<Gpu>& gpus) {
  assertion.devices = assertion.device_list->Of(gpus);
  assertion.gpu = assertion.device_list->FactsOf(assertion.devices);
  std::vector<GpuAttributes> attributes;
  attributes.reserve(assertion.devices.size());
  for (const Device* device : assertion.devices) attributes.push_back(device->attributes());
  assertion.project.fingerprint = WithGpus(assertion.project.fingerprint, attributes);

  assertion.watch = std::make_unique<LoadWatch>(assertion.devices);
}

void EndGpuUse(Assertion& assertion) {
  if (!assertion.watch) return;
  std::exchange(assertion.watch, nullptr)->Finish(*assertion.gpu);
  assertion.has_used_gpus = true;
}

}  // namespace peakgate

#include "client/description.h"

#include <limits>
#include "base/error.h"
#include "base/strings.h"

namespace peakgate {
namespace {

void CheckCount(const std::optional<double>& count, const char* option) {
  if (count && !(*count > 0 && *count <= std::numeric_limits<double>::max())) {
    throw BasicError(
        Printf("%s(%.15g): the count must be above zero; did an int overflow?", option, *count));
  }
}

void CheckPlacement(const Description& description) {
  if (description.host_only && description.gpus) {
    throw BasicError("HostOnly() and On() contradict each other; keep one");
  }
  if (description.host_tolerance && !description.stream) {
    throw BasicError("HostTolerance() needs Stream(); without it, the host's time counts already");
  }
  if (!description.gpus) {
    if (description.stream) throw BasicError("Stream(): name the stream's GPU with On(gpu)");
    if (description.level && IsLink(*description.level)) {
      throw BasicError("Bytes(): a link belongs to a GPU; add On(gpu)");
    }
    return;
  }
  const std::vector<Gpu>& gpus = *description.gpus;
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    const int index = gpus[i].index();
    if (index < 0) throw BasicError(Printf("On(Gpu(%d)): GPUs count from 0", index));
    for (std::size_t earlier = 0; earlier < i; ++earlier) {
      if (gpus[earlier].index() != index) continue;
      throw BasicError(Printf("On(): it lists GPU %d twice", index));
    }
  }
}

}  // namespace

void CheckDescription(const Description& description) {
  if (!description.body) throw BasicError("the workload has been moved from");
  CheckPlacement(description);
  CheckCount(description.flops, "Flops");
  if (description.has_traffic_twice)
    throw BasicError(
        "Give Reads() and Writes() once each, with the sum over all arrays, or Bytes() alone");
  // One of the two may be zero.
  if (description.read_bytes != 0.0 || !description.written_bytes)
    CheckCount(description.read_bytes, "Reads");
  if (description.written_bytes != 0.0 || description.read_bytes.value_or(0) == 0)
    CheckCount(description.written_bytes, "Writes");
  CheckCount(description.bytes, "Bytes");
  CheckCount(description.working_set_bytes, "WorkingSet");
  CheckCount(description.items, "Items");
  CheckCount(description.threads, "Threads");
  if (const auto share = description.host_tolerance; share && !(*share > 0 && *share <= 100)) {
    throw BasicError(
        Printf("HostTolerance(%.15g): give a share above 0 and up to 100; 0.5 is 50%%", *share));
  }
  if (const auto p = description.percentile; p && !(*p > 0 && *p < 100 && *p != 1)) {
    throw BasicError(Printf(
        "Percentile(%.15g): write the 99th percentile as 99 or 0.99; 1 could mean either end", *p));
  }
  // Two calls of each slice lie beyond the percentile, so this is two million calls a slice.
  if (const auto share = PercentileOf(description); share && (*share < 1e-6 || *share > 0.999999)) {
    throw BasicError(
        Printf("Percentile(%.15g): it needs too many calls; stay between 0.0001%% and 99.9999%%",
               *description.percentile));
  }
}

}  // namespace peakgate

#include "protocol/workload.h"

#include <algorithm>
#include <array>
#include <cmath>
#include "protocol/codec.h"

namespace peakgate {

bool operator==(const DeclaredWork& a, const DeclaredWork& b) {
  return a.flops == b.flops && a.precision == b.precision && a.bytes == b.bytes &&
         a.items == b.items && a.percentile == b.percentile && a.cold_cache == b.cold_cache &&
         a.on_stream == b.on_stream && a.command == b.command;
}

std::string KeyOf(const std::string& test, const std::string& workload) {
  return workload.empty() ? test : test + " [" + workload + "]";
}

std::string NameWithSize(const std::string& name, std::int64_t size) {
  return name + (name.empty() ? "n=" : " n=") + std::to_string(size);
}

std::string NameWithoutSize(const Description& description) {
  if (!description.size) return description.name;
  const std::size_t space = description.name.rfind(' ');
  return description.name.substr(0, space == std::string::npos ? 0 : space);
}

DeclaredWork WorkOf(const Description& description) {
  DeclaredWork work;
  work.flops = description.flops.value_or(0);
  if (description.flops) work.precision = NameOf(description.precision);
  work.bytes = description.bytes.value_or(0);
  work.items = description.items.value_or(0);
  work.percentile = PercentileOf(description).value_or(0);
  work.cold_cache = description.cold_cache;
  work.on_stream = description.stream.has_value();
  return work;
}

std::optional<double> PercentileOf(const Description& description) {
  if (!description.percentile) return std::nullopt;
  const double share =
      *description.percentile > 1 ? *description.percentile / 100 : *description.percentile;
  // 99.9 / 100 is not the same double as 0.999, and the two must compare equal in a record.
  return std::round(share * 1e9) / 1e9;
}

std::uint64_t CallsFor(Seconds duration, Seconds cost, std::optional<double> percentile) {
  double calls = std::max(1.0, std::round(duration.count() / std::max(cost.count(), 1e-10)));
  if (percentile) {
    // Two calls must lie beyond the percentile. Each call then costs two readings of the clock.
    constexpr Seconds kLeastCost{50e-9};
    calls = std::max(std::min(calls, duration / kLeastCost),
                     std::round(2 / std::min(*percentile, 1 - *percentile)));
  }
  return static_cast<std::uint64_t>(calls);
}

std::string_view NameOf(Precision precision) {
  constexpr std::array kNames = {"fp32", "fp64", "fp16", "bf16", "tf32", "fp8", "int8"};
  return kNames.at(static_cast<std::size_t>(precision));
}

bool IsLink(Level level) {
  return level == Level::kHostLink || level == Level::kHostLinkBothWays ||
         level == Level::kPeerLink;
}

void Map(Codec& codec, Profile& profile) {
  codec.Field("time", profile.time);
  codec.Field("cost", profile.cost);
  codec.Field("cores", profile.use.cores);
  codec.Field("load", profile.use.load);
  codec.Field("caller_only", profile.use.caller_only);
  codec.Field("threads", profile.use.threads);
  codec.Field("does_nothing", profile.does_nothing);
  codec.Field("on_device", profile.on_device);
  codec.Field("first_call", profile.first_call);
}

void Map(Codec& codec, Slice& slice) {
  codec.Field("lead_in", slice.lead_in);
  codec.Field("calls", slice.calls);
}

void Map(Codec& codec, LoadedLibraries& libraries) {
  codec.Field("linked", libraries.linked);
  codec.Field("opened", libraries.opened);
}

void internal::Map(Codec& codec, Description& description) {
  codec.Field("name", description.name);
  codec.Field("flops", description.flops);
  codec.Field("precision", description.precision);
  codec.Field("unit", description.unit);
  codec.Field("bytes", description.bytes);
  codec.Field("read_bytes", description.read_bytes);
  codec.Field("written_bytes", description.written_bytes);
  codec.Field("size", description.size);
  codec.Field("level", description.level);
  codec.Field("working_set_bytes", description.working_set_bytes);
  codec.Field("items", description.items);
  codec.Field("threads", description.threads);
  codec.Field("tolerance", description.tolerance);
  codec.Field("percentile", description.percentile);
  codec.Field("cold_cache", description.cold_cache);
  codec.Field("host_tolerance", description.host_tolerance);
  codec.Field("host_only", description.host_only);

  // Of a Reset and a stream, the reader only learns that there is one.
  bool has_reset = static_cast<bool>(description.reset);
  bool has_stream = description.stream.has_value();
  std::optional<std::vector<int>> gpus;
  if (description.gpus) {
    gpus.emplace();
    for (const Gpu gpu : *description.gpus) gpus->push_back(gpu.index());
  }
  codec.Field("reset", has_reset);
  codec.Field("stream", has_stream);
  codec.Field("gpus", gpus);
  if (!codec.reading()) return;
  if (has_reset) description.reset = [](std::uint64_t /*calls*/) {};
  if (has_stream) description.stream = nullptr;
  if (gpus) description.gpus.emplace(gpus->begin(), gpus->end());
}

}  // namespace peakgate

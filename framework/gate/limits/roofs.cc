#include "gate/limits/roofs.h"

#include <algorithm>

#include "core/system/error.h"
#include "machine/cpu/facts.h"
#include "machine/cpu/levels.h"

namespace peakgate {
namespace {

class FixedProbe final : public Probe {
 public:
  FixedProbe(double per_second, std::string source)
      : per_second_(per_second), source_(std::move(source)) {}
  ProbeReading Run(std::chrono::duration<double> /*duration*/) override {
    return {per_second_, per_second_};
  }
  std::string Describe() const override { return source_; }

 private:
  double per_second_;
  std::string source_;
};

void UseSpec(RoofSource& roof, double per_second) {
  roof.probe = MakeFixedProbe(per_second, "the spec in peakgate.json");
  roof.is_spec = true;
}

void RequireProbe(const RoofSource& roof) {
  if (roof.probe) return;
  if (roof.kind.starts_with("int8") || roof.kind.starts_with("bf16")) {
    throw Error(
        "peakgate has no {} probe for this CPU ({}). Leave the unit out, or count the work "
        "as Flops<float>.",
        roof.kind, HostMachine().cpu_model);
  }
  throw Error(
      "peakgate cannot measure the {} peak of this CPU ({}). Give it under \"hardware\" in {}.",
      roof.kind, HostMachine().cpu_model, "peakgate.json");
}

// A loop that writes where it has just read moves two counted bytes for each one that it fetches.
StreamMix MixOf(const Description& description) {
  if (!description.read_bytes && !description.written_bytes) return {};
  const double read = description.read_bytes.value_or(0);
  const double written = description.written_bytes.value_or(0);
  const double footprint = description.working_set_bytes.value_or(read + written);
  return {written / (read + written), footprint <= read + written - std::min(read, written) / 2};
}

}  // namespace

std::unique_ptr<Probe> MakeFixedProbe(double per_second, std::string source) {
  return std::make_unique<FixedProbe>(per_second, std::move(source));
}

void RequireFlops(const Description& description) {
  if (!description.flops) {
    throw Error("The workload declares no floating-point work; add Flops<T>(count).");
  }
}

void RequireBytes(const Description& description) {
  if (!description.bytes)
    throw Error(
        "The workload declares no memory traffic; add Reads(bytes) and Writes(bytes), or "
        "Bytes(count).");
}

RoofSource ComputeRoof(const Description& description, int cores, const HardwareSpec& spec) {
  RequireFlops(description);
  const Precision precision = description.precision;
  if (precision == Precision::kFp16 || precision == Precision::kTf32 ||
      precision == Precision::kFp8) {
    throw Error("Only a GPU has a known {} peak. Add On(gpu), or count the work as Flops<float>.",
                NameOf(precision));
  }
  const auto figure = [&](const std::map<Precision, double>& figures) {
    return figures.contains(precision) ? figures.at(precision) * cores : 0;
  };
  const double vector = figure(spec.vector_flops_per_second_per_core);
  const double matrix = figure(spec.matrix_flops_per_second_per_core);
  const bool on_matrix = description.unit ? *description.unit == Unit::kMatrix : matrix > vector;

  RoofSource roof{.work = *description.flops,
                  .unit = "FLOP",
                  .kind = fmt::format("{}{}", NameOf(precision), on_matrix ? " matrix" : "")};
  if (const double given = on_matrix ? matrix : vector; given > 0) {
    UseSpec(roof, given);
  } else {
    roof.probe = MakeComputeProbe(precision, cores, description.unit);
  }
  // Code with small numbers may sum in 16 bits for a while, which saves half of the multiplies.
  if (precision == Precision::kInt8) roof.headroom = 2;
  RequireProbe(roof);
  return roof;
}

RoofSource BandwidthRoof(const Description& description, int cores, const HardwareSpec& spec) {
  RequireBytes(description);
  const Machine& machine = HostMachine();
  const double footprint = description.working_set_bytes.value_or(*description.bytes);
  const Level fitting = LevelFor(machine, footprint, cores);
  const Level level = description.level.value_or(description.cold_cache ? Level::kMemory : fitting);

  RoofSource roof{.work = *description.bytes, .unit = "B", .kind = std::string(NameOf(level))};
  if (level == Level::kMemory && spec.memory_bytes_per_second) {
    UseSpec(roof, *spec.memory_bytes_per_second);
  } else if (spec.cache_bytes_per_second_per_core.contains(level)) {
    UseSpec(roof, spec.cache_bytes_per_second_per_core.at(level) * cores);
  } else {
    const StreamMix mix = MixOf(description);
    roof.probe = MakeBandwidthProbe(
        level == fitting ? footprint : FootprintFor(machine, level, cores), cores, mix);
    // It may work in place and not say so.
    if (!mix.in_place) roof.headroom = 2;
  }
  RequireProbe(roof);
  return roof;
}

}  // namespace peakgate

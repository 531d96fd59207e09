#include <fmt/format.h>

#include "commands/commands.h"
#include "core/system/json.h"
#include "core/system/text.h"
#include "machine/cpu/facts.h"
#include "machine/cpu/fingerprint.h"
#include "machine/cpu/levels.h"
#include "machine/cpu/peaks.h"
#include "machine/gpu/gpu_peaks.h"
#include "machine/gpu/survey.h"
#include "machine/lock/machine_lock.h"
#include "reports/table.h"

namespace peakgate {
namespace {

// Those that the driver's facts give. NVML tells neither a GPU's units nor its datasheet's clock.
std::vector<GpuPeak> SurveyedFlopsPeaks(const GpuDevice& gpu) {
  std::vector<GpuPeak> peaks;
  for (const Precision precision :
       {Precision::kFp32, Precision::kFp64, Precision::kFp16, Precision::kBf16, Precision::kTf32,
        Precision::kFp8, Precision::kInt8}) {
    for (const Unit unit : {Unit::kVector, Unit::kMatrix}) {
      const GpuPeak peak = FlopsPeakOf(gpu.attributes, {}, precision, unit);
      if (peak.per_second > 0) peaks.push_back(peak);
    }
  }
  return peaks;
}

std::vector<GpuPeak> SurveyedBandwidthPeaks(const GpuDevice& gpu) {
  std::vector<GpuPeak> peaks;
  for (const Level level : {Level::kMemory, Level::kHostLink}) {
    const GpuPeak peak = BandwidthPeakOf(gpu, {}, level);
    if (peak.per_second > 0) peaks.push_back(peak);
  }
  return peaks;
}

Json SurveyedGpuAsJson(const GpuDevice& gpu) {
  const auto list = [](const std::vector<GpuPeak>& peaks, const char* rate_key) {
    Json json = Json::array();
    for (const GpuPeak& peak : peaks) {
      json.push_back({{"kind", peak.kind}, {rate_key, peak.per_second}, {"source", peak.source}});
    }
    return json;
  };
  return {{"name", gpu.attributes.name},
          {"architecture", gpu.attributes.architecture},
          {"pci_address", gpu.attributes.pci_address},
          {"memory_bytes", gpu.attributes.memory_bytes},
          {"hidden_by", gpu.hidden_by},
          {"compute_peaks", list(SurveyedFlopsPeaks(gpu), "flops_per_second")},
          {"bandwidth_peaks", list(SurveyedBandwidthPeaks(gpu), "bytes_per_second")}};
}

std::string SurveyedGpuAsText(const GpuDevice& gpu) {
  std::vector<Row> rows;
  for (const GpuPeak& peak : SurveyedFlopsPeaks(gpu)) {
    rows.push_back({"", peak.kind, FormatRate(peak.per_second, "FLOP"), peak.source});
  }
  if (rows.empty()) {
    rows.push_back(
        {"", "compute", "unknown", "without the vendor's runtime; run a GPU suite to see it"});
  }
  for (const GpuPeak& peak : SurveyedBandwidthPeaks(gpu)) {
    rows.push_back({"", peak.kind, FormatRate(peak.per_second, "B"), peak.source});
  }
  return fmt::format("\nGPU: {}{}\n{}", Describe(gpu.attributes),
                     gpu.hidden_by.empty() ? "" : ", hidden by " + gpu.hidden_by,
                     FormatTable(rows));
}

std::string MachineAsJson(const Machine& machine, const Peaks& peaks, const GpuFacts& gpus) {
  Json json = {{"format", 1},
               {"fingerprint", FingerprintOf(machine).id},
               {"architecture", machine.architecture},
               {"cpu_model", machine.cpu_model},
               {"instruction_sets", machine.instruction_sets},
               {"usable_cores", machine.usable_cores},
               {"memory_bytes", machine.memory_bytes},
               {"caches", Json::array()},
               {"compute_peaks", Json::array()},
               {"bandwidth_peaks", Json::array()},
               {"gpus", Json::array()}};
  for (const Cache& cache : machine.caches) {
    json["caches"].push_back(
        {{"level", cache.level}, {"bytes", cache.bytes}, {"shared_by", cache.shared_by}});
  }
  for (const ComputePeak& peak : peaks.compute) {
    json["compute_peaks"].push_back({{"precision", NameOf(peak.precision)},
                                     {"cores", peak.cores},
                                     {"flops_per_second", peak.flops_per_second},
                                     {"probe", peak.probe}});
  }
  for (const BandwidthPeak& peak : peaks.bandwidth) {
    json["bandwidth_peaks"].push_back({{"level", NameOf(peak.level)},
                                       {"cores", peak.cores},
                                       {"footprint_bytes", peak.footprint_bytes},
                                       {"bytes_per_second", peak.bytes_per_second},
                                       {"read_bytes_per_second", peak.read_bytes_per_second},
                                       {"probe", peak.probe}});
  }
  for (const GpuDevice& gpu : gpus.devices) json["gpus"].push_back(SurveyedGpuAsJson(gpu));
  return FormatJson(json);
}

std::string MachineAsText(const Machine& machine, const Peaks& peaks) {
  const Fingerprint fingerprint = FingerprintOf(machine);
  const std::string head =
      FormatTable({{"fingerprint", fingerprint.id},
                   {"cpu", machine.cpu_model},
                   {"instruction sets", Join(machine.instruction_sets, " ")},
                   {"usable cores", std::to_string(machine.usable_cores)},
                   {"caches", fingerprint.caches},
                   {"memory", FormatBytes(static_cast<double>(machine.memory_bytes))}});
  if (peaks.compute.empty()) {
    return head +
           "\npeakgate cannot measure this CPU; give its peaks under \"hardware\" in "
           "peakgate.json.\n";
  }
  std::vector<Row> rows = {{"peak", "cores", "rate", "probe"}};
  for (const ComputePeak& peak : peaks.compute) {
    rows.push_back({std::string(NameOf(peak.precision)), std::to_string(peak.cores),
                    FormatRate(peak.flops_per_second, "FLOP"), peak.probe});
  }
  for (const BandwidthPeak& peak : peaks.bandwidth) {
    rows.push_back({std::string(NameOf(peak.level)), std::to_string(peak.cores),
                    FormatRate(peak.bytes_per_second, "B"),
                    fmt::format("{} over {}; reads alone reach {}", peak.probe,
                                FormatBytes(peak.footprint_bytes),
                                FormatRate(peak.read_bytes_per_second, "B"))});
  }
  return fmt::format("{}\n{}Bytes are those that a program reads plus those that it writes.\n",
                     head, FormatTable(rows));
}

}  // namespace

int RunMachine(bool as_json) {
  const std::optional<FileLock> lock = LockMachine();
  const Peaks peaks = MeasurePeaks();
  const GpuFacts gpus = SurveyGpus();
  if (as_json) {
    fmt::print("{}", MachineAsJson(HostMachine(), peaks, gpus));
    return kExitFine;
  }
  fmt::print("{}", MachineAsText(HostMachine(), peaks));
  for (const GpuDevice& gpu : gpus.devices) fmt::print("{}", SurveyedGpuAsText(gpu));
  return kExitFine;
}

}  // namespace peakgate

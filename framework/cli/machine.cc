#include <fmt/core.h>

#include "cli/commands.h"
#include "hardware/fingerprint.h"
#include "hardware/levels.h"
#include "hardware/peaks.h"
#include "replay/machine_lock.h"
#include "results/table.h"
#include "system/json.h"
#include "system/text.h"

namespace peakgate {
namespace {

std::string MachineAsJson(const Machine& machine, const Peaks& peaks) {
  Json json = {{"format", 1},
               {"fingerprint", FingerprintOf(machine).id},
               {"architecture", machine.architecture},
               {"cpu_model", machine.cpu_model},
               {"instruction_sets", machine.instruction_sets},
               {"usable_cores", machine.usable_cores},
               {"memory_bytes", machine.memory_bytes},
               {"caches", Json::array()},
               {"compute_peaks", Json::array()},
               {"bandwidth_peaks", Json::array()}};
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
                                       {"probe", peak.probe}});
  }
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
    return head + "\nNo probe fits this CPU; give its peaks under \"hardware\" in peakgate.json.\n";
  }
  std::vector<Row> rows = {{"peak", "cores", "rate", "probe"}};
  for (const ComputePeak& peak : peaks.compute) {
    rows.push_back({std::string(NameOf(peak.precision)), std::to_string(peak.cores),
                    FormatRate(peak.flops_per_second, "FLOP"), peak.probe});
  }
  for (const BandwidthPeak& peak : peaks.bandwidth) {
    rows.push_back({std::string(NameOf(peak.level)), std::to_string(peak.cores),
                    FormatRate(peak.bytes_per_second, "B"),
                    fmt::format("{} over {}", peak.probe, FormatBytes(peak.footprint_bytes))});
  }
  return fmt::format("{}\n{}Bytes are those that a program reads plus those that it writes.\n",
                     head, FormatTable(rows));
}

}  // namespace

int RunMachine(bool as_json) {
  const std::optional<FileLock> lock = LockMachine();
  fmt::print("{}", (as_json ? MachineAsJson : MachineAsText)(ThisMachine(), MeasurePeaks()));
  return kExitFine;
}

}  // namespace peakgate

#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/variables.h"
#include "core/settings/waivers.h"
#include "core/system/files.h"
#include "peakgate/machine.h"

namespace peakgate {

enum class FailOn { kInconclusive, kNoBaseline, kMissingDevice, kDrift, kNoReplay, kGone };

const char* NameOf(FailOn setting);  // "no-replay"

// One entry of "rules" in peakgate.json.
struct Rule {
  std::string tests = "*";     // a GoogleTest filter on the test's name or the workload's key
  std::string hardware = "*";  // a pattern on the fingerprint's id, the CPU model or the GPU's name
  std::optional<double> tolerance;
  std::optional<double> flops_share;
  std::optional<double> bandwidth_share;
  std::optional<double> roofline_share;
  std::optional<double> busy_share;
};

// One entry of "hardware" in peakgate.json: the user's own peaks, used in place of a probe.
struct HardwareSpec {
  std::string match = "*";  // as Rule::hardware
  std::map<Precision, double> vector_flops_per_second_per_core;
  std::map<Precision, double> matrix_flops_per_second_per_core;
  std::map<Level, double> cache_bytes_per_second_per_core;
  std::optional<double> memory_bytes_per_second;  // of the whole machine
};

// One entry of "gpus" in peakgate.json: the user's own peaks for a GPU, in place of the
// datasheet's.
struct GpuSpec {
  std::string match = "*";                // a pattern on the GPU's architecture or name
  std::map<std::string, double> figures;  // FLOP/s or bytes/s, by key: "fp32_gflops"
};

// Variables outrank peakgate.json, which outranks the defaults.
struct Settings {
  std::optional<std::string> base;
  double tolerance = 0.03;
  std::optional<std::chrono::duration<double>> budget;
  std::set<FailOn> fail_on = {FailOn::kNoReplay};
  bool strict = false;  // implies all of fail_on; a skipped perf test fails too
  fs::path baselines;
  fs::path cache;
  double cache_limit_bytes = 5.0 * (1 << 30);
  bool replay = true;
  bool skip_unchanged = true;
  std::vector<Rule> rules;
  std::vector<HardwareSpec> hardware;
  std::vector<GpuSpec> gpus;
  Waivers waivers;
  fs::path file;  // the peakgate.json that was read; empty without one
};

// `root` is the repository's root or, without a repository, the project's. peakgate.json is sought
// from `source_dir` up to it. Throws Error for a bad value or an unknown key.
Settings LoadSettings(const fs::path& source_dir, const fs::path& root, const Variables& variables);

// Who is asking for a rule or a spec.
struct RuleSubject {
  std::string test;
  std::string key;
  std::string fingerprint_id;
  std::string cpu_model;
  std::string gpu_name;  // empty for a workload on the CPU
};

// All matching entries merged; a later one outranks an earlier one, field by field.
Rule RuleFor(const Settings& settings, const RuleSubject& subject);
// A rule outranks what the workload `declared`, which outranks the setting.
double ToleranceFor(const Settings& settings, const RuleSubject& subject,
                    std::optional<double> declared);
// The rule's share for the assertion of that name.
std::optional<double> ShareFor(const Rule& rule, const std::string& assertion);
HardwareSpec SpecFor(const Settings& settings, const RuleSubject& subject);

// Throws Error unless 0 < share <= 1. For 80, the text says to write 0.80.
double CheckedShare(double share, std::string_view what);
// Throws Error unless 0 <= tolerance < 1. For 3, the text says to write 0.03.
double CheckedTolerance(double tolerance, std::string_view what);

}  // namespace peakgate

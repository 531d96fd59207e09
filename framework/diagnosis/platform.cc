#include "diagnosis/platform.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <utility>

#include "core/system/text.h"
#include "machine/gpu/gpu_fingerprint.h"

namespace peakgate {
namespace {

using HardwareTexts = std::map<std::string, std::string>;

// Keys and their labels, in the order in which they matter.
constexpr std::array<std::pair<const char*, const char*>, 15> kHardwareLabels = {{
    {"gpu", "GPU"},
    {"gpu_units", "GPU units"},
    {"gpu_name", "GPU name"},
    {"gpu_memory_clock", "GPU memory clock"},
    {"gpu_clock", "GPU clock"},
    {"gpu_power_limit", "GPU power limit"},
    {"gpu_performance_level", "GPU performance level"},
    {"gpu_link", "GPU link"},
    {"cpu", "CPU"},
    {"cpu_instruction_sets", "CPU instruction sets"},
    {"usable_cores", "usable cores"},
    {"cpu_quota", "CPU quota"},
    {"governor", "governor"},
    {"caches", "caches"},
    {"memory", "memory"},
}};

HardwareTexts HardwareOf(const Fingerprint& fingerprint) {
  // "<model>; <architecture>; <instruction sets>"
  const std::string& cpu = fingerprint.cpu;
  const std::size_t model_end = cpu.find("; ");
  HardwareTexts hardware = {{"cpu", cpu.substr(0, model_end)},
                            {"usable_cores", std::to_string(fingerprint.usable_cores)},
                            {"caches", fingerprint.caches},
                            {"memory", fmt::format("{} GiB", fingerprint.memory_gib)}};
  if (model_end != std::string::npos) {
    hardware["cpu_instruction_sets"] = cpu.substr(cpu.rfind("; ") + 2);
  }
  if (fingerprint.gpu.empty()) return hardware;
  // "sm_90, 132 units, 80 GiB". Without a runtime, the units may be unknown.
  std::vector<std::string> rest;
  std::vector<std::string> units;
  for (const std::string& part : Split(fingerprint.gpu, ',')) {
    (part.ends_with(" units") ? units : rest).emplace_back(Trim(part));
  }
  hardware["gpu"] = Join(rest, ", ");
  if (std::count(units.begin(), units.end(), "0 units") == 0) {
    hardware["gpu_units"] = ReplaceAll(Join(units, ", "), " units", "");
  }
  return hardware;
}

void AddGpuSettings(const GpuDevice& device, HardwareTexts& hardware) {
  const auto add = [&](const char* key, const std::string& text) {
    if (text.empty()) return;
    std::string& all = hardware[key];
    if (all.find(text) == std::string::npos) all += all.empty() ? text : "; " + text;
  };
  const auto figure = [](std::optional<double> value, const char* unit) {
    return value ? fmt::format("{:.0f} {}", *value, unit) : "";
  };
  const GpuState& state = device.before;
  add("gpu_name", device.attributes.name);
  add("gpu_clock", figure(state.max_clock_mhz, "MHz"));
  add("gpu_memory_clock", figure(state.max_memory_clock_mhz, "MHz"));
  add("gpu_power_limit", figure(state.power_limit_watts, "W"));
  add("gpu_performance_level", state.performance_level);
  add("gpu_link", state.max_link.width == 0 ? "" : Describe(state.max_link));
}

// Maths, threads, allocators and GPU stacks.
bool LibraryMatters(const std::string& name) {
  return MatchesFilter(
      name,
      "*blas*:*lapack*:*mkl*:*blis*:*fft*:*omp.*:*omp5*:*tbb*:*malloc*:*mpi.*:*dnn*:libm.*:"
      "libmvec.*:libc.*:libstdc++*:libcud*:libcusolver*:libcusparse*:libnccl*:libamdhip*:libhsa*:"
      "*MIOpen*:*torch*:*tensorflow*:*onnx*");
}

class PlatformComparison {
 public:
  PlatformComparison(const Platform& a, const Platform& b)
      : a_(a), b_(b), differences_(Differences(a.environment, b.environment)) {}

  std::vector<PlatformDifference> Rows() {
    using Kind = Difference::Kind;
    const Environment& a = a_.environment;
    const Environment& b = b_.environment;
    const bool programs = !a_.program.empty() && !b_.program.empty();
    AddOfKind(Kind::kCompiledCode);
    const auto or_none = [](const std::string& text) { return text.empty() ? "none" : text; };
    if (programs) Add("instrumentation", or_none(a.instrumentation), or_none(b.instrumentation));
    for (const auto& [key, label] : kHardwareLabels) {
      if (a_.hardware.contains(key) && b_.hardware.contains(key)) {
        Add(label, a_.hardware.at(key), b_.hardware.at(key));
      }
    }
    AddOfKind(Kind::kBlas);
    AddOfKind(Kind::kVariable);
    Add("build type", a.configuration, b.configuration);
    AddOfKind(Kind::kFlags);
    AddOfKind(Kind::kCompiler);
    AddOfKind(Kind::kDriver);
    AddPackages();
    if (programs) AddLibraries();
    AddOfKind(Kind::kSystem);
    std::stable_partition(rows_.begin(), rows_.end(), [](const auto& row) { return row.matters; });
    return rows_;
  }

 private:
  void Add(const std::string& what, const std::string& a, const std::string& b,
           bool matters = true) {
    if (a.empty() || b.empty() || a == b) return;
    rows_.push_back({Printable(what), Printable(a), Printable(b), matters});
  }

  void AddOfKind(Difference::Kind kind) {
    for (const Difference& difference : differences_) {
      if (difference.kind != kind) continue;
      // A suite that was built with no flags has none, and a plain program does not tell.
      const auto told = [&](const std::string& text, const Platform& side) {
        const bool is_suite = !side.time.empty() || !side.environment.configuration.empty();
        return text.empty() && kind == Difference::Kind::kFlags && is_suite ? "none" : text;
      };
      Add(difference.what, told(difference.before, a_), told(difference.after, b_),
          kind != Difference::Kind::kLibrary || LibraryMatters(difference.what));
    }
  }

  void AddPackages() {
    AddOfKind(Difference::Kind::kPackage);
    const auto& a = a_.environment.packages;
    const auto& b = b_.environment.packages;
    // A record lists only those that its workloads use.
    if (a.empty() || b.empty() || !a_.time.empty() || !b_.time.empty()) return;
    const auto add = [&](const Difference& one) {
      Add(one.what, one.before, one.after, LibraryMatters(one.what));
    };
    for (const auto& [name, version] : a) {
      if (!b.contains(name)) add(PackageDifference(name, version, ""));
    }
    for (const auto& [name, version] : b) {
      if (!a.contains(name)) add(PackageDifference(name, "", version));
    }
  }

  void AddLibraries() {
    AddOfKind(Difference::Kind::kLibrary);
    const auto& a = a_.environment.libraries;
    const auto& b = b_.environment.libraries;
    for (const auto& [name, library] : a) {
      if (!b.contains(name)) Add(name, library.file, "not loaded", LibraryMatters(name));
    }
    for (const auto& [name, library] : b) {
      if (!a.contains(name)) Add(name, "not loaded", library.file, LibraryMatters(name));
    }
  }

  const Platform& a_;
  const Platform& b_;
  std::vector<Difference> differences_;
  std::vector<PlatformDifference> rows_;
};

}  // namespace

Platform PlatformOf(const Record& record) {
  Platform platform{
      .title = Printable(fmt::format("the record of {} at {:.10}, on {}", record.suite,
                                     record.commit, record.fingerprint.id)),
      .program = record.suite,
      .fingerprint_id = record.fingerprint.id,
      .hardware = HardwareOf(record.fingerprint)};
  if (!record.recordings.empty()) {
    platform.time = record.recordings.back().time;
    platform.environment = record.recordings.back().environment;
  }
  return platform;
}

std::map<std::string, std::string> DescribeHardware(const Facts& facts) {
  std::vector<GpuAttributes> gpus;
  HardwareTexts hardware;
  for (const GpuDevice& device : facts.gpus.devices) {
    if (!device.hidden_by.empty() || device.attributes.architecture.empty()) continue;
    gpus.push_back(device.attributes);
    AddGpuSettings(device, hardware);
  }
  const HostFacts& host = facts.host;
  hardware.merge(HardwareOf(WithGpus(FingerprintOf(host.machine), gpus)));
  if (facts.gpus.devices.empty()) hardware["gpu"] = "none";
  hardware["cpu_quota"] = host.cpu_quota ? fmt::format("{:.3g} CPUs", *host.cpu_quota) : "none";
  if (!host.governor.empty()) hardware["governor"] = host.governor;
  return hardware;
}

std::vector<PlatformDifference> ComparePlatforms(const Platform& a, const Platform& b) {
  return PlatformComparison(a, b).Rows();
}

}  // namespace peakgate

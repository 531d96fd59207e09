#include "machine/gpu/stand_ins/stand_in_host.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cmath>

#include "core/results/result_files.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "machine/gpu/datasheet.h"
#include "machine/gpu/pci.h"
#include "machine/gpu/recording.h"
#include "machine/gpu/stand_ins/sysfs_tree.h"
#include "machine/gpu/visibility.h"
#include "stand_in_paths.h"
#include "support/scratch_repository.h"

namespace peakgate {
namespace {

void SetText(stand_in::Text& to, const std::string& text) { text.copy(to.data(), to.size() - 1); }

unsigned Whole(std::optional<double> value) {
  return static_cast<unsigned>(std::lround(value.value_or(0)));
}

stand_in::Reading ReadingFrom(const GpuState& state) {
  constexpr std::array<std::uint64_t, 5> kBits = {0x2, 0x4, 0x20, 0x8, 0x80};  // as Throttle
  stand_in::Reading reading{
      .clock_mhz = Whole(state.clock_mhz),
      .memory_clock_mhz = Whole(state.memory_clock_mhz),
      .throttle_mask = state.utilization == 0.0 ? 1U : 0U,  // "idle"
      .link_generation = static_cast<unsigned>(state.link.generation),
      .link_width = static_cast<unsigned>(state.link.width),
      .busy_percent = state.utilization ? static_cast<int>(Whole(*state.utilization * 100)) : -1};
  for (const Throttle throttle : state.throttles) {
    reading.throttle_mask |= kBits.at(static_cast<std::size_t>(throttle));
  }
  return reading;
}

void SetAttributes(stand_in::Card& card, const GpuAttributes& gpu) {
  card.is_amd = gpu.vendor == Vendor::kAmd;
  SetText(card.name, gpu.name);
  SetText(card.target, gpu.architecture + (gpu.features.empty() ? "" : ":" + gpu.features));
  SetText(card.pci_address, gpu.pci_address);
  card.multiprocessors = gpu.multiprocessors;
  card.clock_khz = static_cast<int>(gpu.clock_mhz * 1e3);
  card.memory_clock_khz = static_cast<int>(gpu.memory_clock_mhz * 1e3);
  card.memory_bus_bits = gpu.memory_bus_bits;
  card.memory_bytes = gpu.memory_bytes;
  card.l2_bytes = static_cast<int>(gpu.l2_bytes);
}

void SetState(stand_in::Card& card, const GpuDevice& device) {
  constexpr double kHealthyShare = 0.85;
  const GpuState& state = device.before;
  const GpuState& loaded = device.under_load ? *device.under_load : state;
  if (state.compute_mode == ComputeMode::kProhibited) card.compute_mode = 2;
  if (state.compute_mode == ComputeMode::kExclusiveProcess) card.compute_mode = 3;
  card.mig = state.mig;
  card.used_bytes = state.memory_used_bytes.value_or(0);
  card.reserved_bytes = state.memory_reserved_bytes.value_or(0);
  for (const GpuProcess& process : state.processes.value_or(std::vector<GpuProcess>())) {
    card.processes.at(card.process_count++) = {static_cast<unsigned>(process.pid),
                                               process.memory_bytes.value_or(UINT64_MAX),
                                               process.graphics};
  }
  card.max_clock_mhz = Whole(state.max_clock_mhz);
  card.max_memory_clock_mhz = Whole(state.max_memory_clock_mhz);
  card.power_limit_milliwatts = 1000 * Whole(loaded.power_limit_watts);
  card.default_power_limit_milliwatts = 1000 * Whole(state.default_power_limit_watts);
  card.max_link_generation = state.max_link.generation;
  card.max_link_width = state.card_max_link.width;
  card.card_max_link_generation = state.card_max_link.generation;
  card.nvlinks = state.nvlinks;
  for (std::size_t i = 0; i < state.nvlink_ends.size(); ++i) {
    SetText(card.nvlink_ends.at(i), state.nvlink_ends[i]);
  }
  card.at_rest = ReadingFrom(state);
  card.under_load = ReadingFrom(loaded);
  card.copy_rate = kHealthyShare * DatasheetMemoryRate(device.attributes).value_or(1e12);
  card.to_device_rate = kHealthyShare * LinkRate(loaded.link).value_or(1e10);
  card.to_host_rate = card.peer_rate = card.to_device_rate;
}

void SetDriver(stand_in::Host& host, const GpuFacts& facts) {
  constexpr int kInsufficientDriver = 35;
  constexpr int kDriverNotLoaded = 9;
  const auto has_driver = [&](Vendor vendor) {
    return facts.StackOf(vendor) != nullptr && !facts.StackOf(vendor)->driver_version.empty();
  };
  if (!has_driver(Vendor::kNvidia)) {
    host.nvml_error = kDriverNotLoaded;
    if (!has_driver(Vendor::kAmd)) host.runtime_error = kInsufficientDriver;
    return;
  }
  const GpuStack& stack = *facts.StackOf(Vendor::kNvidia);
  SetText(host.driver_version, stack.driver_version);
  const std::vector<std::string> api = Split(stack.driver_api_version, '.');
  if (api.size() == 2) host.driver_api_version = std::stoi(api[0]) * 1000 + std::stoi(api[1]) * 10;
}

const char* FixtureOf(Vendor vendor) { return vendor == Vendor::kAmd ? kHipFixture : kCudaFixture; }

}  // namespace

const Result& FixtureRun::result() const {
  if (results.size() != 1) throw Error("{} results from:\n{}", results.size(), text);
  return results.front();
}

std::string FixtureRun::Said() const {
  return fmt::format("{}: {}", NameOf(result().verdict), MessageOf(result()));
}

StandInHost::StandInHost(const GpuFacts& facts) : visibility_(facts.visibility) {
  const fs::path& folder = folder_.path();
  // In memory, so that the tracer takes it for a device and not for one of the test's files.
  fs::create_symlink(fmt::format("/proc/{}/fd/{}", ::getpid(), state_.get()),
                     folder / stand_in::kStateFile);
  fs::resize_file(folder / stand_in::kStateFile, sizeof(stand_in::Host));
  host_ = new (&stand_in::MapHost(folder.c_str())) stand_in::Host();
  for (const GpuDevice& device : facts.devices) {
    stand_in::Card& added = card(host_->card_count++);
    SetAttributes(added, device.attributes);
    SetState(added, device);
  }
  SetDriver(*host_, facts);
  WriteSysfsTree(folder / "at_rest", facts, /*under_load=*/false);
  WriteSysfsTree(folder / "under_load", facts, /*under_load=*/true);
  fs::create_symlink("at_rest", root());
  fs::copy_file(kNvmlStandIn, folder / "libnvidia-ml.so.1");
}

StandInHost::~StandInHost() { ::munmap(host_, sizeof(stand_in::Host)); }

Variables StandInHost::variables() const {
  Variables variables = visibility_;
  variables[stand_in::kFolderVariable] = folder_.path();
  variables[kSystemRootVariable] = root();
  variables["LD_LIBRARY_PATH"] = fmt::format("{}:{}", folder_.path().string(), kRuntimeStandIns);
  if (const auto more = GetVariable("LD_LIBRARY_PATH")) variables["LD_LIBRARY_PATH"] += ":" + *more;
  return variables;
}

GpuSources StandInHost::sources() const {
  return {root(), folder_.path() / "libnvidia-ml.so.1", visibility_};
}

FixtureRun StandInHost::RunFixture(const std::string& filter, const Variables& extra,
                                   const std::string& settings) const {
  Variables all = extra;
  all.merge(variables());
  return RunGpuFixture(card().is_amd ? Vendor::kAmd : Vendor::kNvidia, filter, all, settings);
}

bool HasStandIn(Vendor vendor) { return *FixtureOf(vendor) != '\0'; }

FixtureRun RunGpuFixture(Vendor vendor, const std::string& filter, Variables variables,
                         const std::string& settings) {
  const TemporaryFolder folder;
  if (!settings.empty()) WriteFileAtomically(folder.path() / "peakgate.json", settings);
  Variables inherited = CleanVariables();
  for (const auto& [name, value] : VisibilityVariables(inherited)) inherited.erase(name);
  variables.merge(inherited);
  variables["PEAKGATE_CACHE"] = folder.path() / "cache";
  // Simulated time disturbs no other test, and none disturbs it.
  variables["PEAKGATE_INTERNAL_LOCK_HELD"] = "1";
  const Captured captured =
      RunCaptured({{FixtureOf(vendor), "--gtest_filter=" + filter}, folder.path(), variables});
  const ExitStatus& status = captured.status;
  FixtureRun run{.code = status.signal == 0 ? status.code : 128 + status.signal,
                 .text = captured.output + captured.errors,
                 .results = ReadResults(folder.path())};
  for (const fs::path& file : SysfsEntries(folder.path() / "peakgate/gpus")) {
    run.kept.push_back(ReadGpuRecording(file));
  }
  return run;
}

}  // namespace peakgate

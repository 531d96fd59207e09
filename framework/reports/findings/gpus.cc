#include "machine/gpu/datasheet.h"
#include "machine/gpu/vendor_traits.h"
#include "reports/findings/parts.h"

namespace peakgate {
namespace {

std::string FixForFault(const GpuFault& fault) {
  using Kind = GpuFault::Kind;
  const VendorAdvice& advice = TraitsOf(fault.vendor.value_or(AllVendors().front()->vendor)).advice;
  switch (fault.kind) {
    case Kind::kNoBackEnd:
      return "Link a back end: target_link_libraries(<suite> PRIVATE peakgate::cuda), or "
             "peakgate::hip.";
    case Kind::kNoDriver:
      return advice.no_driver;
    case Kind::kDriverMismatch:
      return advice.driver_mismatch;
    case Kind::kNoPermission:
      return "sudo usermod -aG video,render \"$USER\", then log in again.";
    case Kind::kNoDevice:
      return fmt::format("Run it on a host with enough GPUs. To list them: {}", advice.list_gpus);
    case Kind::kHidden:
      return "unset " + (fault.variable.empty() ? "CUDA_VISIBLE_DEVICES" : fault.variable);
    case Kind::kHeld:
      return "Wait for that process, or pick another GPU with CUDA_VISIBLE_DEVICES. To share it: "
             "sudo nvidia-smi --compute-mode=DEFAULT";
    case Kind::kProhibited:
      return "sudo nvidia-smi --compute-mode=DEFAULT";
    case Kind::kNoCode:
      return "Configure with -DCMAKE_CUDA_ARCHITECTURES=native, or --offload-arch=native.";
    case Kind::kOutOfMemory:
    case Kind::kRuntimeError:
      break;
  }
  return "";
}

std::string CompileFor(const GpuAttributes& gpu) {
  return TraitsOf(gpu.vendor).advice.compile_for(gpu);
}

Words Word(const cause::RuntimeFault& cause) {
  const GpuFault& fault = cause.fault;
  if (fault.kind != GpuFault::Kind::kNoCode)
    return Say(fmt::format("The GPU cannot be used: {}.", fault.text), FixForFault(fault));
  return Say(fmt::format("The program has no code that this GPU can run: {}.", fault.text),
             cause.gpu ? CompileFor(*cause.gpu) : FixForFault(fault));
}

Words Word(const cause::NoGpu& cause) {
  return Say(fmt::format("The program uses {}, but this {} has no {} {}.",
                         TraitsOf(cause.vendor).runtime_name,
                         cause.is_withheld ? "job or container" : "machine", NameOf(cause.vendor),
                         cause.has_driver ? "GPU" : "driver"),
             FixForFault({cause.has_driver ? GpuFault::Kind::kNoDevice : GpuFault::Kind::kNoDriver,
                          cause.vendor}));
}

Words Word(const cause::BarredGpu& cause) {
  const std::string name = Describe(cause.gpu);
  return cause.is_held ? Say(name + " is in exclusive-process mode, and another process holds it.",
                             FixForFault({GpuFault::Kind::kHeld}))
                       : Say(name + " is in the compute mode \"prohibited\".",
                             FixForFault({GpuFault::Kind::kProhibited}));
}

Words Word(const cause::OldDriver& cause) {
  return Say(fmt::format("{} needs CUDA {}, but the driver {} serves CUDA up to {}.",
                         NameOf(cause.module), cause.module.cuda_major, cause.stack.driver_version,
                         cause.stack.driver_api_version),
             fmt::format("Upgrade the driver, or build with CUDA {0}: "
                         "-DCMAKE_CUDA_COMPILER=/usr/local/cuda-{0}/bin/nvcc",
                         cause.stack.driver_api_version));
}

Words Word(const MissingLibrary& library) {
  return Say(fmt::format("{} needs {}, which is not found{}.", library.needed_by, library.name,
                         library.other_version.empty()
                             ? ""
                             : fmt::format("; {} is another version", library.other_version)),
             "Install that version, or rebuild against this one. If it is elsewhere: export "
             "LD_LIBRARY_PATH=<its folder>");
}

Words Word(const cause::MixedCudnn& cause) {
  const auto& [first, second] = cause;
  return Say(
      fmt::format("Two versions of cuDNN are mixed: {} is {}, and {} is {}.", first.path.string(),
                  first.cudnn_version, second.path.string(), second.cudnn_version),
      fmt::format("Remove one, or put one first: export LD_LIBRARY_PATH={}",
                  ShellQuote(first.path.parent_path().string())));
}

Words Word(const cause::MissingGpuCode& cause) {
  const GpuAttributes& gpu = cause.gpu;
  return Say(
      fmt::format(
          "{}{} has GPU code for {} only, and none native to {}, so {}.",
          cause.lacking < cause.units
              ? fmt::format("In {} of its {} units, ", cause.lacking, cause.units)
              : "",
          NameOf(cause.module), ListInWords({cause.targets.begin(), cause.targets.end()}),
          Describe(gpu) + (gpu.features.empty() ? "" : " with " + gpu.features),
          cause.is_jit_compiled
              ? "it is JIT-compiled when it starts, from code that was not tuned for this GPU"
              : "it cannot run"),
      cause.module.origin == Origin::kOwn
          ? CompileFor(gpu)
          : fmt::format("Install a release of it that supports {}.", gpu.architecture));
}

std::string DescribeUsers(const std::vector<GpuProcess>& users) {
  std::vector<std::string> names;
  for (const GpuProcess& user : users) {
    if (names.size() == 3) break;
    names.push_back(fmt::format(
        "pid {}{}", user.pid,
        user.memory_bytes ? " with " + FormatBytes(static_cast<double>(*user.memory_bytes)) : ""));
  }
  return ListInWords(names, static_cast<int>(users.size()));
}

Words Word(const cause::OccupiedGpu& cause) {
  const GpuState& state = cause.device.before;
  const std::string name = Describe(cause.device.attributes);
  const VendorAdvice& advice = TraitsOf(cause.device.attributes.vendor).advice;
  const std::string pick = fmt::format("pick another GPU with {}", advice.pick_variable);
  if (cause.users.empty()) {
    return Say(
        fmt::format("{} has {} in use{}, held by no process that can be seen from here.", name,
                    FormatBytes(static_cast<double>(state.memory_used_bytes.value_or(0))),
                    state.memory_reserved_bytes ? " beyond the driver's reserve" : ""),
        fmt::format("Look for a dead job, or another container, on the host: {}. Or {}.",
                    advice.list_users, pick));
  }
  return Say(fmt::format("{} {}: {}.", name,
                         cause.users.front().graphics ? "also draws graphics"
                                                      : "is in use by another process",
                         DescribeUsers(cause.users)),
             fmt::format("Wait for it or stop it, or {}. To see who: {}", pick, advice.list_users));
}

std::string FixForClocks(const cause::LowClocks& cause) {
  const auto has = [&](Throttle throttle) { return cause.state.throttles.contains(throttle); };
  const VendorAdvice& advice = TraitsOf(cause.gpu.vendor).advice;
  const std::string query = advice.watch_clocks(cause.gpu);
  if (has(Throttle::kThermal)) return "Check its fans and airflow. To watch it: " + query;
  if (has(Throttle::kPowerBrake) || has(Throttle::kHardwareSlowdown)) {
    return "Check its power supply, cables and cooling. To watch it: " + query;
  }
  return cause.has_lowered_power_limit ? advice.restore_power_limit(cause.gpu, cause.state)
                                       : advice.raise_clocks(cause.gpu, cause.state);
}

std::string ReasonsForClocks(const cause::LowClocks& cause) {
  const GpuState& state = cause.state;
  std::vector<std::string> reasons;
  reasons.reserve(state.throttles.size());
  for (const Throttle throttle : state.throttles) reasons.emplace_back(NameOf(throttle));
  std::string text = reasons.empty() ? "" : fmt::format(" It reports {}.", ListInWords(reasons));
  if (cause.has_lowered_power_limit) {
    text += fmt::format(" Its power limit is {:.0f} W; the default is {:.0f} W.",
                        state.power_limit_watts.value_or(0),
                        state.default_power_limit_watts.value_or(0));
  }
  if (!state.performance_level.empty() && state.performance_level != "auto") {
    text += fmt::format(" Its performance level is \"{}\".", state.performance_level);
  }
  return text;
}

Words Word(const cause::LowClocks& cause) {
  using When = cause::LowClocks::When;
  if (cause.when != When::kUnderLoad) {
    return Say(
        fmt::format("{} {} not reach its clocks under load.{}", Describe(cause.gpu),
                    cause.when == When::kSurelyLater ? "will" : "may", ReasonsForClocks(cause)),
        FixForClocks(cause));
  }
  std::vector<std::string> clocks;
  const auto add = [&](const char* part, std::optional<double> mhz, std::optional<double> most) {
    clocks.push_back(
        fmt::format("its {} at {:.0f} of {:.0f} MHz", part, mhz.value_or(0), most.value_or(0)));
  };
  const GpuState& state = cause.state;
  if (cause.of_cores) add("cores", state.clock_mhz, state.max_clock_mhz);
  if (cause.of_memory) add("memory", state.memory_clock_mhz, state.max_memory_clock_mhz);
  return Say(fmt::format("Under load, {} runs {}.{}", Describe(cause.gpu), ListInWords(clocks),
                         ReasonsForClocks(cause)),
             FixForClocks(cause));
}

Words Word(const cause::SlowLink& cause) {
  const GpuState& state = cause.state;
  const std::string query =
      fmt::format("To see the link: sudo lspci -vv -s {} | grep Lnk", cause.gpu.pci_address);
  if (cause.is_of_slot) {
    return Say(fmt::format("{} can do {}, but its slot allows {}.", Describe(cause.gpu),
                           Describe(state.card_max_link), Describe(state.max_link)),
               "Move it to a better slot, if transfers matter. " + query);
  }
  return Say(
      fmt::format("Under load, the link of {} is {}; both ends allow {}.", Describe(cause.gpu),
                  Describe(state.link), Describe(state.max_link)),
      "Reseat the card, and check its riser and the slot's setting in the firmware. " + query);
}

Words Word(const cause::NvlinksDown& cause) {
  const GpuDevice& device = cause.device;
  return Say(fmt::format(
                 "{} has {} of its {} NVLinks active{}.", Describe(device.attributes),
                 device.before.nvlink_ends.size(), device.before.nvlinks,
                 cause.of_twin ? fmt::format(", and another such GPU has {}", *cause.of_twin) : ""),
             fmt::format("Check the fabric manager, then reset the GPU. To see the links: "
                         "nvidia-smi nvlink --status -i {}",
                         device.attributes.pci_address));
}

Words Word(const cause::IdleGpu& cause) {
  return Say(fmt::format("{} works {} of the time, while {} {:.1f} of {} busy.",
                         Describe(cause.gpu), FormatShare(cause.utilization),
                         cause.by_other_processes ? "other processes keep" : "this process keeps",
                         cause.busy_cores, FormatCount(cause.usable_cores, "CPU core")),
             "Give the GPU larger batches, and prepare the next while it works. To see what the "
             "CPU does: perf record -g <program>, then perf report");
}

}  // namespace

Words WordGpuAccess(const cause::OfGpuAccess& cause) {
  return std::visit([](const auto& one) { return Word(one); }, cause);
}

Words WordGpuHealth(const cause::OfGpuHealth& cause) {
  return std::visit([](const auto& one) { return Word(one); }, cause);
}

}  // namespace peakgate

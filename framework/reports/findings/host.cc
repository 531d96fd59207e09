#include <algorithm>

#include "reports/findings/parts.h"

namespace peakgate {
namespace {

Words Word(const cause::Contention& cause) {
  using Kind = cause::Contention::Kind;
  const HostFacts& host = cause.host;
  switch (cause.kind) {
    case Kind::kQuota:
      return Say(fmt::format("The cgroup ran out of its quota of {:.3g} CPUs in {} of its periods.",
                             host.cpu_quota.value_or(0), FormatShare(host.load.throttled_share)),
                 fmt::format("Run less in it, or raise the quota: docker run --cpus={} ...",
                             host.visible_cpus));
    case Kind::kStealTime:
      return Say(fmt::format("The hypervisor gave {} of the CPU time to other guests (steal time).",
                             FormatShare(host.load.steal_share)),
                 "Use an instance with dedicated cores. To watch it: vmstat 1, the column st");
    case Kind::kSwapping:
      return Say(fmt::format("The machine swaps at {}.",
                             FormatRate(host.load.swapped_bytes_per_second, "B")),
                 "Free memory, or shrink the workload. To see who holds it: ps -eo rss,pid,comm "
                 "--sort=-rss | head");
    case Kind::kNeighbours:
      break;
  }
  std::string text = fmt::format("Other processes kept {:.1f} of {} busy.",
                                 std::min<double>(host.load.neighbour_cpus, host.visible_cpus),
                                 FormatCount(host.visible_cpus, "CPU"));
  if (cause.waiting) {
    text +=
        fmt::format(" The workload waited for a CPU {} of the time.", FormatShare(*cause.waiting));
  }
  return Say(text,
             "Stop them, or run the tests on other CPUs. To see them: ps -eo pcpu,pid,comm "
             "--sort=-pcpu | head");
}

Words Word(const cause::SlowGovernor& cause) {
  using Effect = cause::SlowGovernor::Effect;
  const char* fix = "sudo cpupower frequency-set --governor performance";
  if (cause.effect == Effect::kLowestClock)
    return Say("The powersave governor holds the CPU at its lowest clock.", fix);
  if (cause.effect == Effect::kPrefersPower) {
    return Say(fmt::format("The powersave governor, with the energy preference \"{}\", trades the "
                           "CPU's clock for power.",
                           cause.host.energy_preference),
               fix);
  }
  return Say(
      fmt::format("The {} governor may keep the CPU below its full clock.", cause.host.governor),
      fix);
}

std::string DescribeRoom(const HostFacts& host) {
  if (host.cpu_quota && *host.cpu_quota < host.visible_cpus) {
    return fmt::format("the cgroup's quota allows {:.3g} of the {} visible CPUs", *host.cpu_quota,
                       host.visible_cpus);
  }
  return fmt::format("this process may use {}", FormatCount(host.machine.usable_cores, "CPU"));
}

Words Word(const cause::LargePool& cause) {
  return Say(fmt::format("{} starts {} threads ({}), but {}.", cause.owner, cause.threads,
                         cause.value ? cause.variable + "=" + *cause.value
                                     : "one for each CPU that it sees",
                         DescribeRoom(cause.host)),
             fmt::format("export {}={}", cause.variable, cause.host.machine.usable_cores));
}

Words Word(const cause::ManyThreads& cause) {
  std::string text =
      fmt::format("It runs {} busy threads, but {}.", cause.threads, DescribeRoom(cause.host));
  for (const ThreadTrial& trial : cause.fruitless_trials)
    text += fmt::format(" It is no faster with {}={}.", trial.variable, trial.value);
  if (cause.pool) return {{text}, Word(*cause.pool).fix};
  return Say(text, fmt::format("Start at most {}: peakgate::HostMachine().usable_cores takes the "
                               "CPU affinity and the quota into account.",
                               FormatCount(cause.host.machine.usable_cores, "thread")));
}

Words Word(const cause::FewerThreadsTrial& cause) {
  const ThreadTrial& trial = cause.trial;
  const std::string setting = trial.variable + "=" + trial.value;
  const std::string loads = trial.load <= 0 ? ""
                                            : fmt::format(", at {:.0f}% CPU in place of {:.0f}%",
                                                          100 * trial.load, 100 * cause.load);
  if (!cause.is_faster) {
    return Say(
        fmt::format("Its threads burn CPU for no gain: it is as fast with {}{}.", setting, loads),
        "export " + setting);
  }
  return Say(
      fmt::format("{} It is {:.1f}× faster with {}{}.",
                  cause.seen ? Word(*cause.seen).cause[0] : "Its threads cost more than they gain.",
                  trial.speedup, setting, loads),
      "export " + setting);
}

Words Word(const cause::OpenMpRuntimes& cause) {
  std::vector<std::string> names;
  names.reserve(cause.modules.size());
  for (const ModuleFacts& module : cause.modules)
    names.push_back(fmt::format("{} ({})", NameOf(module), module.openmp_runtime));
  return Say(fmt::format("{} OpenMP runtimes are loaded, and each can keep a full set of spinning "
                         "threads: {}.",
                         names.size() == 2 ? "Two" : "Several", ListInWords(names)),
             "Link every part against one of them; LLVM's (-lomp) also serves GCC's code. Until "
             "then: export OMP_WAIT_POLICY=passive");
}

Words Word(const cause::WastedThreads& cause) {
  std::string text = fmt::format("Its threads keep {:.1f} cores busy", cause.load);
  if (cause.speedup) text += fmt::format(" for a speed-up of {:.2f}", *cause.speedup);
  if (!cause.spinning) {
    return Say(text + ".",
               "Use fewer threads, or look for a lock, a cache line or a memory channel that they "
               "share.");
  }
  return Say(fmt::format("{}, and spin for {} of that time while they wait.", text,
                         FormatShare(*cause.spinning)),
             "Use fewer threads, or share the work out evenly and in larger pieces.");
}

}  // namespace

Words WordHost(const cause::OfHost& cause) {
  return std::visit([](const auto& one) { return Word(one); }, cause);
}

}  // namespace peakgate

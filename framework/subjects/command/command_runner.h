#pragma once

#include <functional>
#include <optional>
#include "store/project/project.h"
#include "subjects/command/command_run.h"
#include "subjects/command/rate.h"
#include "subjects/fair_start.h"

namespace peakgate {

// What all runs of a command have in common, whatever their side.
struct CommandSetting {
  const Project* project = nullptr;
  const MetricDescriptor* metric = &kTimeMetric;
  std::optional<RatePattern> rate;
  FairStart fair_start;
  TemporaryFolder scratch;
  const std::function<Seconds()>* time_left = nullptr;  // if it is not empty, no run outlasts it
  Seconds longest_run{};                                // so far
};

// Runs one side of a command, again and again. Each function throws WorkerFault.
class CommandRunner {
 public:
  struct Run {
    double amount = 0;
    CommandRun totals;
    double quiet_share = 1;  // of the amount: the rest was spent waiting for a CPU
  };

  // The setting must outlive it.
  CommandRunner(CommandSetting& setting, Side side);

  // A first run, which fills the caches, and shows what the side loads. The tracer may be null.
  Observation WarmUp(Tracer* tracer);
  Run Measure();
  void Watch(const std::function<void(pid_t)>& sample);

 private:
  Run Execute(Command command, const Tracer* tracer, const std::function<void(pid_t)>& watch = {});

  CommandSetting* setting_;
  Side side_;
  Command command_;
};

// The part of its time that it would have taken with the machine to itself.
double QuietShareOf(const CommandRun& run);

// Its cores and its load, from its totals.
CoreUse CoreUseOf(const CommandRun& run);

}  // namespace peakgate

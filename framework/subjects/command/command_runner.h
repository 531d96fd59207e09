#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include "store/project/project.h"
#include "subjects/command/command_run.h"
#include "subjects/command/counts.h"
#include "subjects/command/figure.h"
#include "subjects/fair_start.h"

namespace peakgate {

// What all runs of a command have in common, whatever their side.
struct CommandSetting {
  const Project* project = nullptr;
  const MetricDescriptor* counted = nullptr;  // null for its time or its figures
  std::unique_ptr<FigureSource> source;       // of those figures
  FairStart fair_start;
  const std::function<Seconds()>* time_left = nullptr;  // if it is not empty, no run outlasts it

  std::mutex mutex;  // for that and for what follows, while a run is not under way

  // What the runs so far have shown.
  Seconds longest_run{};
  std::set<std::string> sides_with_server;  // that never ends, and so is not waited for
  bool has_used_counter = false;            // of instructions
  bool needs_valgrind = false;
};

// Runs one side of a command, again and again. Each function throws WorkerFault.
class CommandRunner {
 public:
  struct Run {
    double amount = 0;       // unless it has figures
    CommandRun totals;       // without the output
    double quiet_share = 1;  // of the amount: the rest was spent waiting for a CPU
    RunFigures figures;
    bool was_at_once = false;
    std::string why_uncounted;  // a clause
  };

  // The setting must outlive it.
  CommandRunner(CommandSetting& setting, Side side);

  // A first run, which fills the caches, and shows what the side loads. The tracer may be null.
  Run WarmUp(Tracer* tracer, LoadedLibraries& libraries);
  Run Measure();
  // With a clock that stops while it has no CPU. Two runners may be in it at once.
  Run MeasureOn(int cpu, const Watcher& watch);
  void Watch(const Watcher& watch, bool on_terminal = false);
  // Where its instructions go; nothing where that cannot be told.
  std::optional<Trace> TraceInstructions();

  const Side& side() const { return side_; }

 private:
  void Reset(const Tracer* tracer);
  Run Execute(Command command, const Tracer* tracer, RunRequest request = {});
  CommandCount CountInstructions(bool by_function);
  CommandCount CountSize() const;

  CommandSetting* setting_;
  Side side_;
  Command command_;
};

// The part of its time that it would have taken with the machine to itself.
double QuietShareOf(const CommandRun& run);

// Its cores and its load, from its totals.
CoreUse CoreUseOf(const CommandRun& run);

// How long a run may take, if the longest so far took `longest_run`.
Seconds PatienceFor(const Settings& settings, Seconds longest_run,
                    const std::function<Seconds()>& time_left);

}  // namespace peakgate

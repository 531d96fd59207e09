#include "subjects/command/command_subject.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <utility>
#include "base/averages.h"
#include "core/statistics/summary.h"
#include "core/system/content_hash.h"
#include "core/system/encoding.h"
#include "core/system/text.h"
#include "observe/profiler/profiler.h"
#include "observe/profiler/stepper.h"
#include "store/records/environment.h"
#include "store/records/secrets.h"
#include "subjects/command/command_pairs.h"
#include "subjects/kind.h"
#include "subjects/worker_fault.h"

namespace peakgate {
namespace {

// Whatever tells two sides apart, but for what MakeAlike adds.
std::string IdentityOf(const Side& side) {
  std::string text = side.name + Join(side.command.arguments, "\n");
  for (const auto& [name, value] : side.command.variables)
    text += fmt::format("\n{}={}", name, value);
  return text;
}

// There must be one.
CommandRun TypicalOf(const std::vector<CommandRun>& runs) {
  const auto median = [&](auto figure) {
    std::vector<double> figures(runs.size());
    std::transform(runs.begin(), runs.end(), figures.begin(), figure);
    return Median(figures);
  };
  return {.wall = Seconds(median([](const CommandRun& run) { return run.wall.count(); })),
          .cpu = Seconds(median([](const CommandRun& run) { return run.cpu.count(); })),
          .page_faults = median([](const CommandRun& run) { return run.page_faults; })};
}

const MetricDescriptor& MetricOfCommand(const Suite& suite, std::optional<Metric> counted) {
  if (counted) return DescriptorOf(*counted);
  return suite.rate.empty() ? kTimeMetric : kRateMetric;
}

WorkCounts CountsOf(const std::vector<CommandRun>& runs) {
  if (runs.empty()) return {};
  const CommandRun typical = TypicalOf(runs);
  return {.page_faults = typical.page_faults, .cpu_seconds = typical.cpu.count()};
}

}  // namespace

CommandSubject::CommandSubject(const Project& project, Command today, std::optional<Metric> counted)
    : Subject(MetricOfCommand(project.suite, counted), std::move(today)),
      setting_{.project = &project,
               .metric = &metric(),
               .scratch = TemporaryFolder(),
               .time_left = &time_left()} {
  const Suite& suite = project.suite;
  if (&metric() == &kRateMetric)
    setting_.rate.emplace(suite.rate, suite.cmake.empty() ? "--rate" : "RATE");
}

CommandSubject::KnownSide& CommandSubject::Known(const Side& side) {
  return known_[IdentityOf(side)];
}

std::uint64_t CommandSubject::RunTrial(const Side& side, const Trial& trial) try {
  Observation& seen = Known(side).seen.emplace(CommandRunner(setting_, side).WarmUp(trial.tracer));
  seen.work = Work(Budget(RealClock(), {}));
  return std::numeric_limits<std::uint64_t>::max();  // a timed run does no more
} catch (const WorkerFault& fault) {
  if (side.old_program == nullptr || !side.old_program->had_other_arguments) throw;
  throw WorkerFault(WorkerFault::Kind::kLacksWorkload, side.name,
                    fmt::format("{} with today's arguments", fault.clause()), fault.output());
}

Observation CommandSubject::WarmUp(const Side& side) {
  if (!Known(side).seen && IdentityOf(side) == IdentityOf(Today())) TodaysUse();
  if (!Known(side).seen && !side.files) TraceFreely(side);  // for its memory
  if (!Known(side).seen) RunTrial(side, {});
  return Known(side).seen.value();
}

Observation CommandSubject::Observe(const Budget& /*budget*/) {
  // The tracer has slowed the first run. A long one is not worth another.
  constexpr Seconds kLongestRepeatedRun{1};
  Observation seen = WarmUp(Today());
  if (!untraced_amount_ && setting_.longest_run < kLongestRepeatedRun) {
    untraced_amount_ = CommandRunner(setting_, Today()).Measure().amount;
  }
  seen.amount = untraced_amount_.value_or(seen.amount);
  seen.run_time = setting_.longest_run;
  return seen;
}

DeclaredWork CommandSubject::Work(const Budget& /*budget*/) {
  const Suite& suite = setting_.project->suite;
  std::vector<std::string> words;
  // The program's own path differs between machines.
  for (std::size_t i = 0; i < suite.arguments.size(); ++i) {
    const std::string& word = suite.arguments[i];
    words.push_back(i == 0 ? fs::path(word).filename().native() : WithFolderNames(word, suite));
  }
  if (setting_.rate) words.push_back("RATE " + suite.rate);
  const std::string text = Join(words, " ");
  return {.command = IsUtf8(text) ? CommandWithoutSecrets(text) : HashText(text)};
}

SoloRuns CommandSubject::MeasureAlone(const Side& side, const Budget& budget) {
  constexpr std::size_t kFewestRuns = 3;
  constexpr std::size_t kMostRuns = 30;
  constexpr Seconds kEnough{1};
  SoloRuns runs{.best = WarmUp(side)};
  CommandRunner runner(setting_, side);
  std::vector<double> logs;
  const Stopwatch stopwatch(RealClock());
  do {
    const CommandRunner::Run run = runner.Measure();
    // A record from a busy moment would hide a later slowdown.
    logs.push_back(std::log(run.amount * run.quiet_share));
    runs.figures.cores = std::max(runs.figures.cores, CoreUseOf(run.totals).cores);
  } while (logs.size() < kMostRuns && budget.Allows(setting_.longest_run) &&
           (logs.size() < kFewestRuns || stopwatch.Elapsed() < kEnough));
  runs.best.amount = std::exp(Quantile(logs, 0));
  runs.figures.work = runs.best.work;
  runs.figures.amount = std::exp(Median(logs));
  runs.figures.spread = StandardDeviation(logs);
  runs.figures.processes = static_cast<int>(logs.size());
  return runs;
}

std::unique_ptr<PairSource> CommandSubject::StartPairs(const Side& old_side, const Side& new_side,
                                                       const PairOptions& /*options*/) {
  Known(old_side).runs.clear();  // they may have had other inputs
  std::pair alike(old_side, new_side);
  setting_.fair_start.MakeAlike(alike.first, alike.second);
  const auto side_of = [this](const Side& side, const Side& as_started) {
    return CommandSide{
        .warm_up = [this, side] { return WarmUp(side); },
        .measure =
            [runner = CommandRunner(setting_, as_started), known = &Known(side)]() mutable {
              CommandRunner::Run run = runner.Measure();
              run.totals.output = {};
              known->runs.push_back(run.totals);
              return run;
            }};
  };
  return MakeCommandPairs(side_of(old_side, alike.first), side_of(new_side, alike.second),
                          std::random_device{}() % 2 == 0);
}

TracedRun CommandSubject::TraceSide(const Side& side, Seconds duration, Seconds call) {
  TracedRun run{WarmUp(side)};
  if (metric().exact) return run;  // samples tell only where time goes
  Seconds wall{0};
  if (const std::vector<CommandRun>& runs = Known(side).runs; !runs.empty()) {
    const CommandRun typical = TypicalOf(runs);
    run.seen.use = CoreUseOf(typical);
    wall = typical.wall;
  }
  CommandRunner runner(setting_, side);
  Profiler profiler(run.seen.libraries);
  // Samples come more slowly than from within a process, above all from one that is short-lived.
  const double wanted = duration / Seconds(300e-6);
  const Stopwatch stopwatch(RealClock());
  do {
    runner.Watch([&](pid_t root) { profiler.Sample(root); });
  } while (profiler.samples() < wanted && stopwatch.Elapsed() < 4 * duration);
  if (const auto busiest = profiler.FindBusiest()) {
    run.seen.program = busiest->program;
    if (!busiest->variables.empty()) run.seen.variables = busiest->variables;
    run.seen.use.threads = busiest->threads;
  }
  // The samples are of whole runs, of which a rate may cover only a part.
  if (setting_.rate) call = wall;
  run.trace = profiler.Finish(call > Seconds(0) ? call : Seconds(run.seen.amount));
  return run;
}

void CommandSubject::Step(Stepper& stepper) {
  const Side side = Today();
  CommandRunner runner(setting_, side);
  do {
    runner.Watch([&](pid_t root) { stepper.Sample(root); });
  } while (stepper.WantsMore());
}

std::pair<WorkCounts, WorkCounts> CommandSubject::CountWork(const Side& old_side,
                                                            const Budget& /*budget*/) {
  return {CountsOf(Known(old_side).runs), CountsOf(Known(Today()).runs)};
}

constinit const Kind kCommandKind = {
    .name = "command",
    .noun = "command",
    .open = [](const Project& project, const WorkloadChoice& choice,
               const Command& today) -> std::unique_ptr<Subject> {
      return std::make_unique<CommandSubject>(project, today, MetricInKey(choice.name.key));
    }};

}  // namespace peakgate

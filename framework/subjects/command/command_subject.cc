#include "subjects/command/command_subject.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <thread>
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
#include "subjects/command/at_once.h"
#include "subjects/command/command_pairs.h"
#include "subjects/command/pattern.h"
#include "subjects/python_bytecode.h"
#include "subjects/suite_command.h"

namespace peakgate {
namespace {

// Whatever tells two sides apart, but for what MakeAlike adds.
std::string IdentityOf(const Side& side) { return side.name + DescribeStart(side.command); }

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

WorkCounts CountsOf(const std::vector<CommandRun>& runs) {
  if (runs.empty()) return {};
  const CommandRun typical = TypicalOf(runs);
  return {.page_faults = typical.page_faults, .cpu_seconds = typical.cpu.count()};
}

}  // namespace

CommandSubject::CommandSubject(const Project& project, Command today,
                               std::unique_ptr<FigureSource> source,
                               const MetricDescriptor* counted)
    : Subject(counted == nullptr ? kTimeMetric : *counted, std::move(today)),
      setting_{.project = &project,
               .counted = counted,
               .source = std::move(source),
               .time_left = &time_left()} {
  if (HasProject(project.suite)) DropDoubtfulBytecode(project.suite);
}

CommandSubject::KnownSide& CommandSubject::Known(const Side& side) {
  return known_[IdentityOf(side)];
}

std::uint64_t CommandSubject::RunTrial(const Side& side, const Trial& trial) try {
  KnownSide& known = Known(side);
  known.warm_up = CommandRunner(setting_, side).WarmUp(trial.tracer, known.libraries);
  if (!IsToday(side)) known.alone.clear();           // it may have other inputs now
  return std::numeric_limits<std::uint64_t>::max();  // a timed run does no more
} catch (const WorkerFault& fault) {
  if (side.old_program == nullptr || !side.old_program->had_other_arguments) throw;
  throw WorkerFault(WorkerFault::Kind::kLacksWorkload, side.name,
                    fmt::format("{} with today's arguments", fault.clause()), fault.output());
}

const CommandSubject::Run& CommandSubject::FirstRun(const Side& side) {
  if (!Known(side).warm_up && IdentityOf(side) == IdentityOf(Today())) TodaysUse();
  if (!Known(side).warm_up && !side.files) TraceFreely(side);  // for its memory
  if (!Known(side).warm_up) RunTrial(side, {});
  return Known(side).warm_up.value();
}

std::vector<std::string> CommandSubject::Rows() {
  std::vector<std::string> names;
  if (!HasRows()) return names;
  for (const auto& [name, figure] : FirstRun(Today()).figures) names.push_back(name);
  if (names.empty()) throw WorkerFault(WorkerFault::Kind::kDied, "new", "ran no benchmark", "");
  return names;
}

std::vector<std::string> CommandSubject::GoneRows() {
  std::set<std::string> gone;
  for (const auto& [identity, side] : known_) {
    if (!side.warm_up) continue;
    for (const auto& [name, figure] : side.warm_up->figures) gone.insert(name);
  }
  for (const auto& [name, figure] : FirstRun(Today()).figures) gone.erase(name);
  return {gone.begin(), gone.end()};
}

// Only the figure tells whether it is a time, a rate or another cost.
void CommandSubject::ChooseRow(const std::string& name) {
  row_ = name;
  todays_figure_.reset();
  if (!setting_.source) return;
  const RunFigures& figures = FirstRun(Today()).figures;
  setting_.source->Plan(figures);
  if (figures.contains(name)) todays_figure_ = figures.at(name);
  set_metric(*todays_figure_.value_or(RunFigure()).metric);
}

std::string CommandSubject::KeyOfSharedRuns() const {
  return HasRows() ? fmt::format("{}", id_) : "";
}

const RunFigure& CommandSubject::FigureIn(const Run& run, const Side& side,
                                          WorkerFault::Kind if_absent) const {
  const auto found = run.figures.find(row_);
  if (found == run.figures.end())
    throw WorkerFault(if_absent, side.name, fmt::format("printed no row \"{}\"", row_), "");
  const RunFigure& figure = found->second;
  if (figure.amount > 0 && todays_figure_ && todays_figure_->amount > 0 &&
      figure.dimension != todays_figure_->dimension) {
    const auto unit_of = [](const RunFigure& one) {
      return one.unit.empty() ? "no unit" : "the unit " + Printable(one.unit);
    };
    throw WorkerFault(
        WorkerFault::Kind::kDied, side.name,
        fmt::format("printed a figure with {}, which cannot be set against one with {}",
                    unit_of(figure), unit_of(*todays_figure_)),
        "");
  }
  return figure;
}

CommandSubject::Run CommandSubject::RunAt(std::size_t index, Series& series,
                                          CommandRunner& runner) {
  if (index == series.size()) series.push_back(runner.Measure());
  const Run& stored = series.at(index);
  Run run{stored.amount,      stored.totals,       stored.quiet_share, {},
          stored.was_at_once, stored.why_uncounted};
  if (!setting_.source) return run;
  const RunFigure& figure = FigureIn(stored, runner.side(), WorkerFault::Kind::kDied);
  if (figure.amount <= 0) {
    throw WorkerFault(WorkerFault::Kind::kDied, runner.side().name,
                      fmt::format("gave no figure in a later run: {}{}", figure.error, figure.skip),
                      "");
  }
  run.amount = figure.amount;
  run.figures = {{row_, figure}};
  return run;
}

Observation CommandSubject::WarmUp(const Side& side) {
  Run run = FirstRun(side);
  Observation seen{.amount = run.amount,
                   .per = "a run",
                   .work = Work(Budget(RealClock(), {})),
                   .use = CoreUseOf(run.totals),
                   .libraries = Known(side).libraries,
                   .left_running = run.totals.left_running,
                   .peak_bytes = run.totals.peak_bytes};
  if (setting_.source) {
    const RunFigure& figure = FigureIn(run, side, WorkerFault::Kind::kLacksWorkload);
    seen.amount = figure.amount;
    if (HasRows()) seen.peak_bytes = 0;
    seen.is_rate = &metric() == &kRateMetric;
    seen.is_other_cost = &metric() == &kCostMetric;
    seen.per = figure.unit.empty() || figure.unit == "s" ? "in a run" : Printable(figure.unit);
    if (&metric() == &kTimeMetric) seen.per = "by its own clock";
    if (!figure.error.empty()) seen.error = figure.error;
    if (!figure.skip.empty()) seen.skip = figure.skip;
  } else if (setting_.counted != nullptr) {
    // Only these are known from a traced run.
    if (PublicMetricOf(setting_.counted) != Metric::kPeakMemory && metric().exact) {
      CommandRunner runner(setting_, side);
      run = RunAt(0, Known(side).alone, runner);
    }
    seen.amount = run.amount;
    seen.peak_bytes = 0;
    if (PublicMetricOf(setting_.counted) != Metric::kInstructions) seen.per = metric().per;
    seen.is_uncountable = !run.why_uncounted.empty();
    if (seen.is_uncountable) seen.skip = run.why_uncounted;
  }
  return seen;
}

Observation CommandSubject::Observe(const Budget& /*budget*/) {
  // The tracer has slowed the first run. A long one is not worth another.
  constexpr Seconds kLongestRepeatedRun{1};
  Observation seen = WarmUp(Today());
  Series& alone = Known(Today()).alone;
  if (seen.Ran() && (!alone.empty() || setting_.longest_run < kLongestRepeatedRun)) {
    CommandRunner runner(setting_, Today());
    seen.amount = RunAt(0, alone, runner).amount;
  }
  seen.run_time = setting_.longest_run;
  return seen;
}

DeclaredWork CommandSubject::Work(const Budget& /*budget*/) {
  const Suite& suite = setting_.project->suite;
  std::vector<std::string> words;
  // The program's own path differs between machines.
  for (std::size_t i = 0; i < suite.arguments.size(); ++i) {
    const std::string& word = suite.arguments[i];
    words.push_back(i == 0 && IsCommandLine(suite) ? fs::path(word).filename().native()
                                                   : WithFolderNames(word, suite));
  }
  if (setting_.source && !setting_.source->Work().empty()) words.push_back(setting_.source->Work());
  // A record's rate may be in the unit that was printed.
  if (todays_figure_ && todays_figure_->is_converted && !suite.rate.empty())
    words.emplace_back("converted");
  const std::string text = Join(words, " ");
  return {.command = IsUtf8(text) ? CommandWithoutSecrets(text) : HashText(text)};
}

SoloRuns CommandSubject::MeasureAlone(const Side& side, const Budget& budget) {
  constexpr std::size_t kFewestRuns = 3;
  constexpr std::size_t kMostRuns = 30;
  constexpr Seconds kEnough{1};
  SoloRuns runs{.best = WarmUp(side)};
  if (!runs.best.Ran()) return runs;
  CommandRunner runner(setting_, side);
  Series fresh;
  // A second look of one row is to outlast a burst of noise.
  const bool shares = HasRows() && Known(side).rows_alone.insert(row_).second;
  std::vector<double> logs;
  Seconds spent{};
  do {
    const Run run = RunAt(logs.size(), shares ? Known(side).alone : fresh, runner);
    spent += run.totals.wall;
    // A record from a busy moment would hide a later slowdown.
    logs.push_back(std::log(run.amount * run.quiet_share));
    runs.figures.cores = std::max(runs.figures.cores, CoreUseOf(run.totals).cores);
  } while (logs.size() < kMostRuns && budget.Allows(setting_.longest_run) &&
           (logs.size() < kFewestRuns || spent < kEnough));
  runs.best.amount = std::exp(Quantile(logs, 0));
  runs.figures.work = runs.best.work;
  runs.figures.amount = std::exp(Median(logs));
  runs.figures.spread = StandardDeviation(logs);
  runs.figures.processes = static_cast<int>(logs.size());
  return runs;
}

std::unique_ptr<PairSource> CommandSubject::StartPairs(const Side& old_side, const Side& new_side,
                                                       const PairOptions& options) {
  Known(old_side).timed.clear();  // they may have had other inputs
  auto pairs = std::make_shared<SharedPairs>();
  pairs->old_first = std::random_device{}() % 2 == 0;
  if (HasRows() && options.may_share_starts) {
    pairs = shared_pairs_.emplace(IdentityOf(old_side) + IdentityOf(new_side), pairs).first->second;
  }
  std::pair alike(old_side, new_side);
  setting_.fair_start.MakeAlike(alike.first, alike.second);
  // The old side's, then the new one's.
  auto runners = std::make_shared<std::array<CommandRunner, 2>>(
      std::array{CommandRunner(setting_, alike.first), CommandRunner(setting_, alike.second)});
  const auto side_of = [&](const Side& side, std::size_t number) {
    const auto measure = [=, this, index = std::size_t{0}]() mutable {
      if (index == pairs->series[number].size() && RunsAtOnce(old_side, new_side)) {
        const auto runs =
            RunAtOnce({&(*runners)[number], &(*runners)[1 - number]}, *setting_.source);
        pairs->series[number].push_back(runs[0]);
        pairs->series[1 - number].push_back(runs[1]);
      }
      Run run = RunAt(index++, pairs->series[number], (*runners)[number]);
      if (!run.why_uncounted.empty()) throw Error("{}", run.why_uncounted);
      Known(side).timed.push_back(run.totals);
      return run;
    };
    return CommandSide{.warm_up = [this, side] { return WarmUp(side); }, .measure = measure};
  };
  return MakeCommandPairs(side_of(old_side, 0), side_of(new_side, 1), pairs->old_first, metric());
}

bool CommandSubject::RunsAtOnce(const Side& old_side, const Side& new_side) {
  if (!setting_.source || !setting_.source->UsesChrono()) return false;
  const auto may = [&](const Side& side) {
    // The same for each layout of a build.
    const fs::path build = side.old_program == nullptr ? "" : side.old_program->entry;
    if (!may_run_at_once_.contains(build)) {
      CommandRunner runner(setting_, side);
      may_run_at_once_[build] = MayRunAtOnce(RunAt(0, Known(side).alone, runner).totals, side);
    }
    return may_run_at_once_.at(build);
  };
  return may(old_side) && may(new_side) && CollisionOf(*old_side.files, *new_side.files).empty();
}

TracedRun CommandSubject::TraceSide(const Side& side, Seconds duration, Seconds call) {
  TracedRun run{WarmUp(side)};
  if (PublicMetricOf(setting_.counted) == Metric::kInstructions)
    run.trace = CommandRunner(setting_, side).TraceInstructions();
  if (metric().exact) return run;  // samples tell only where time goes
  Seconds wall{0};
  if (const std::vector<CommandRun>& runs = Known(side).timed; !runs.empty()) {
    const CommandRun typical = TypicalOf(runs);
    run.seen.use = CoreUseOf(typical);
    wall = typical.wall;
  }
  std::unique_ptr<Profiler> profiler;
  if (HasRows() && &metric() != &kCostMetric) profiler = ProfileRow(side, duration);
  if (profiler) {
    run.seen.per = "a call";
  } else {
    profiler = std::make_unique<Profiler>(run.seen.libraries);
    CommandRunner runner(setting_, side);
    const Stopwatch stopwatch(RealClock());
    do {
      runner.Watch([&](const RunningCommand& command) { profiler->Sample(command.root); });
    } while (profiler->samples() < SamplesIn(duration) && stopwatch.Elapsed() < 4 * duration);
    // The samples are of whole runs, of which a figure may cover only a part.
    if (setting_.source) call = wall;
    run.seen.holds_other_rows = FirstRun(side).figures.size() > 1;
  }
  if (const auto busiest = profiler->FindBusiest()) {
    run.seen.program = busiest->program;
    if (!busiest->variables.empty()) run.seen.variables = busiest->variables;
    run.seen.use.threads = busiest->threads;
  }
  run.trace = profiler->Finish(call > Seconds(0) ? call : Seconds(run.seen.amount));
  return run;
}

// Most harnesses give each benchmark the same time, so only the samples from while this one runs
// tell of it. Null where that time cannot be told.
std::unique_ptr<Profiler> CommandSubject::ProfileRow(const Side& side, Seconds duration) {
  const std::size_t place = FigureIn(FirstRun(side), side, WorkerFault::Kind::kLacksWorkload).place;
  const std::size_t rows = FirstRun(side).figures.size();
  auto profiler = std::make_unique<Profiler>(Known(side).libraries);
  CommandRunner runner(setting_, side);
  const Stopwatch stopwatch(RealClock());
  do {
    std::optional<std::size_t> row;
    std::optional<std::size_t> read;  // bytes of the output, when that was found
    std::set<std::size_t> rows_seen;
    runner.Watch(
        [&](const RunningCommand& command) {
          const std::string output = command.output();
          if (std::exchange(read, output.size()) != output.size() || setting_.source->WritesFile())
            row = setting_.source->RowUnderWay(output);
          if (row && *row < rows) rows_seen.insert(*row);
          if (row == place) return profiler->Sample(command.root);
          std::this_thread::sleep_for(Seconds(2e-4));
        },
        /*on_terminal=*/true);
    // It prints all its rows at the end.
    if (rows_seen.size() <= rows / 2) return nullptr;
  } while (profiler->samples() < SamplesIn(duration) &&
           stopwatch.Elapsed() < std::max(4 * duration, Seconds(1)));
  return profiler->samples() > 0 ? std::move(profiler) : nullptr;
}

void CommandSubject::Step(Stepper& stepper) {
  const Side side = Today();
  CommandRunner runner(setting_, side);
  do {
    runner.Watch([&](const RunningCommand& command) { stepper.Sample(command.root); });
  } while (stepper.WantsMore());
}

std::pair<WorkCounts, WorkCounts> CommandSubject::CountWork(const Side& old_side,
                                                            const Budget& /*budget*/) {
  return {CountsOf(Known(old_side).timed), CountsOf(Known(Today()).timed)};
}

std::vector<double> CommandSubject::TakeCpuTimes(const Side& side) {
  std::vector<double> times;
  for (const CommandRun& run : std::exchange(Known(side).timed, {}))
    times.push_back(run.cpu.count());
  return times;
}

std::unique_ptr<Subject> OpenCommand(const Project& project, const WorkloadChoice& choice,
                                     const Command& today, std::unique_ptr<FigureSource> source) {
  const auto& [test, key] = choice.name;
  const MetricDescriptor* counted = key.ends_with(']') ? nullptr : MetricInKey(key);
  if (counted != nullptr) source.reset();
  auto subject = std::make_unique<CommandSubject>(project, today, std::move(source), counted);
  // See KeyOf.
  const bool has_row = key.ends_with(']') && key.size() > test.size();
  subject->ChooseRow(has_row ? key.substr(test.size() + 2, key.size() - test.size() - 3) : "");
  return subject;
}

constinit const SuiteKind kCommandKind = {
    .name = "command",
    .noun = "command",
    .open = [](const Project& project, const WorkloadChoice& choice, const Command& today) {
      return OpenCommand(project, choice, today, PatternOf(project.suite));
    }};

}  // namespace peakgate

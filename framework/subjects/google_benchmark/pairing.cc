#include "subjects/google_benchmark/pairing.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include <fmt/format.h>
#include "core/statistics/summary.h"
#include "subjects/google_benchmark/first_run.h"
#include "subjects/worker_fault.h"

namespace peakgate::gbench {
namespace {

constexpr double kSecondsInARun = 0.014;
constexpr double kTurn = 0.007;
constexpr double kLongestAbsence = 0.2;  // from the CPU, on a crowded machine
constexpr double kMostBytesForTwoCopies = 1 << 30;

double MeanSeconds(const Execution& run, Timer timer) {
  std::vector<double> times;
  for (const Repetition& row : RowsOf(run.benchmark)) {
    times.push_back(SecondsOf(run.benchmark, row, timer));
  }
  return std::max(Mean(times), 1e-18);
}

// The median over the time that both ran, of the repetitions that ran at the same moment.
double LogRatioSideBySide(const Execution& old_run, const Execution& new_run) {
  const std::vector<Repetition> old_rows = RowsOf(old_run.benchmark);
  const std::vector<Repetition> new_rows = RowsOf(new_run.benchmark);
  const auto length = [](const Repetition& row) { return row.real_seconds * row.iterations; };
  std::vector<std::pair<double, double>> overlaps;  // the log ratio, and for how long
  double old_start = 0;
  double new_start = 0;
  double now = 0;
  for (std::size_t i = 0, j = 0; i < old_rows.size() && j < new_rows.size();) {
    const double old_end = old_start + length(old_rows[i]);
    const double new_end = new_start + length(new_rows[j]);
    overlaps.emplace_back(std::log(std::max(new_rows[j].cpu_seconds, 1e-18) /
                                   std::max(old_rows[i].cpu_seconds, 1e-18)),
                          std::min(old_end, new_end) - now);
    now = std::min(old_end, new_end);
    if (old_end <= new_end) {
      old_start = old_end;
      ++i;
    } else {
      new_start = new_end;
      ++j;
    }
  }
  std::sort(overlaps.begin(), overlaps.end());
  double passed = 0;
  for (const auto& [log_ratio, seconds] : overlaps) {
    passed += seconds;
    if (passed >= now / 2) return log_ratio;
  }
  return overlaps.back().first;
}

bool MayShareACpu(const Execution& alone) {
  return IsOneBusyThread(alone) && alone.use.memory_bytes < kMostBytesForTwoCopies;
}

// A longer run can meet a rare sleep or thread that the first one missed.
bool StayedBusy(const Execution& run, const Execution& alone) {
  return run.benchmark.Ran() && !HasOtherThreads(run) && run.use.waits <= 2 * alone.use.waits + 3 &&
         (!run.use.seen_asleep || alone.use.seen_asleep);
}

// Of one iteration, in the runs that blocked. A run that only waited for a CPU counts as none.
Seconds TimeAsleep(const Execution& run) {
  return Seconds(Sleeps(run) ? QuietSeconds(run, Timer::kReal) - QuietSeconds(run, Timer::kCpu)
                             : 0);
}

class BenchmarkPairs final : public PairSource {
 public:
  BenchmarkPairs(std::shared_ptr<Runner> runner, std::optional<Execution> first_new)
      : runner_(std::move(runner)), first_new_(std::move(first_new)) {}

  // Each side's first run is made alone.
  bool Begin(Comparison& comparison) override {
    new_runs_.push_back(first_new_ ? *first_new_ : RunFirst(*runner_, Role::kNew));
    comparison.new_side = ObservationOf(new_runs_);
    if (comparison.new_side.skip) return false;
    old_runs_.push_back(RunFirst(*runner_, Role::kOld));
    AgreeOnLibrary(old_runs_[0].benchmark, new_runs_[0].benchmark);
    comparison.old_side = ObservationOf(old_runs_);
    comparison.new_side = ObservationOf(new_runs_);
    for (const Observation* side : {&comparison.old_side, &comparison.new_side}) {
      if (!side->Ran() || side->does_nothing) return false;
    }
    comparison.pair_time = Seconds(old_runs_[0].use.wall_seconds + new_runs_[0].use.wall_seconds);
    comparison.warning = WarningOfLibraries(old_runs_[0].benchmark, new_runs_[0].benchmark);
    if (!comparison.warning.empty()) comparison.warning += " The times were converted.";
    together_ = runner_->CanRunAtOnce() && MayShareACpu(old_runs_[0]) && MayShareACpu(new_runs_[0]);
    if (together_ && TimerOf(Name()) == Timer::kReal) least_repetition_ = kTurn;
    return true;
  }

  bool Add(Comparison& comparison) override {
    if (!together_ || !RunTogether()) RunInTurn();
    old_first_ = !old_first_;
    const bool ran = old_runs_.back().benchmark.Ran() && new_runs_.back().benchmark.Ran();
    // Runs that shared a CPU say nothing of a side's cores or its sleep.
    if (!together_ || !ran) {
      comparison.old_side = ObservationOf(old_runs_);
      comparison.new_side = ObservationOf(new_runs_);
    }
    if (!ran) return false;
    AddFirstCalls(comparison);
    const Execution& old_run = old_runs_.back();
    const Execution& new_run = new_runs_.back();
    const Timer timer = together_ ? Timer::kCpu : WholeRunTimer(new_run.benchmark);
    const auto seconds = [&](const Execution& run) {
      return together_ ? MeanSeconds(run, timer) : QuietSeconds(run, timer);
    };
    old_times_.push_back(seconds(old_run));
    new_times_.push_back(seconds(new_run));
    pairs_.push_back(
        {.typical = together_ ? LogRatioSideBySide(old_run, new_run)
                              : std::log(new_times_.back() / old_times_.back()),
         .total = std::log(MeanSeconds(new_run, timer) / MeanSeconds(old_run, timer))});

    comparison.pairs = pairs_;
    comparison.schedule = together_ ? Schedule::kAtOnceOnOneCpu : Schedule::kWholeRuns;
    comparison.old_side.amount = Median(old_times_);
    comparison.new_side.amount = Median(new_times_);
    comparison.new_side.per = PerIteration(timer);
    comparison.old_quiet_amount = std::min(Median(old_times_), QuietSeconds(old_runs_[0]));
    // A later run may show that a count is not steady, so other work ends nothing early.
    comparison.old_side.work = SteadyWork(old_runs_);
    comparison.new_side.work = SteadyWork(new_runs_);
    comparison.same_work = !WorkDiffers(comparison.old_side.work, comparison.new_side.work);
    return true;
  }

  // A process cannot be told to run on, so both parts are pairs.
  std::size_t LookLonger(const LongerLook& look, Comparison& comparison) override {
    if (!std::exchange(has_run_long_, true) && RunLong(look, comparison)) return 0;
    brief_pairs_ = PairsForFreshProcesses(comparison, look);
    return brief_pairs_;
  }

 private:
  // Each takes a process of its own, so only for as long as they look slower.
  void AddFirstCalls(Comparison& comparison) {
    FirstCalls calls{old_runs_.front().first_call, new_runs_.front().first_call};
    if (!comparison.first_calls.empty()) {
      if (!LookSlower(comparison.first_calls, comparison.tolerance)) return;
      for (const bool is_old : {old_first_, !old_first_}) {
        (is_old ? calls.old_side : calls.new_side) =
            FirstCallOf(runner_->Alone(is_old ? Role::kOld : Role::kNew, kFirstCallPlan));
      }
    }
    if (calls.old_side > 0 && calls.new_side > 0) comparison.first_calls.push_back(calls);
  }

  // Returns whether that showed something, so that all pairs are long from now on.
  bool RunLong(const LongerLook& look, Comparison& comparison) {
    const Execution& first = new_runs_.front();
    const double cost = std::max(first.cost_of_a_second, old_runs_.front().cost_of_a_second);
    // The library aims at 1.4 times the time that it is given.
    const double seconds =
        std::min(std::max(kLongRun.count(), kLongRunCalls * QuietSeconds(first)) / 1.4,
                 look.time.count() / (2 * cost));
    if (SetsItsOwnLength(first.benchmark) ||
        seconds < 2 * std::max(Plan().min_seconds, QuietSeconds(first)))
      return false;
    const double usual = std::log(comparison.judgement.ratio.estimate);
    long_seconds_ = seconds;
    if (!Add(comparison)) return true;
    const double gap = pairs_.back().total - usual;
    if ((look.at_old ? -gap : gap) > look.room) {
      ForgetPairs();
      comparison.pairs.clear();
      comparison.needs_long_pairs = !look.at_old;
      return true;
    }
    long_seconds_ = 0;
    return false;
  }

  void ForgetPairs() {
    pairs_.clear();
    old_times_.clear();
    new_times_.clear();
  }

  RunPlan Plan() const {
    if (long_seconds_ > 0) return {.min_seconds = long_seconds_};
    // Where the first pairs did not decide, noise is high, and longer runs average it out.
    double seconds = kSecondsInARun * (pairs_.size() < 12 ? 1 : 2);
    if (together_ && pairs_.size() < brief_pairs_) seconds = 0;
    const RunPlan a = PlanAfter(old_runs_.front(), seconds);
    const RunPlan b = PlanAfter(new_runs_.front(), seconds);
    return {std::max(a.min_seconds, b.min_seconds), std::min(a.repetitions, b.repetitions)};
  }

  // With longer repetitions, and fewer.
  RunPlan Stretched(RunPlan plan) const {
    const double seconds = std::max(plan.min_seconds, least_repetition_);
    // Side by side, the wall clock runs on while the other side works.
    const bool shared = together_ && TimerOf(Name()) == Timer::kReal;
    const double work = shared ? std::max(plan.min_seconds, seconds / 2) : seconds;
    const double repetitions = std::round(plan.repetitions * plan.min_seconds / work);
    return {seconds, std::max(1, static_cast<int>(repetitions))};
  }

  // False once that has been done too often.
  bool Lengthen() {
    if (least_repetition_ > kLongestAbsence + 4 * Plan().min_seconds) return false;
    least_repetition_ = 1.5 * std::max(least_repetition_, Plan().min_seconds);
    return true;
  }

  const std::string& Name() const { return new_runs_.front().benchmark.name; }

  // Otherwise a fault of a pair is the program's own, though it may never show in a run alone.
  bool CopiesCollide() {
    constexpr int kTries = 3;
    for (int i = 0; i < kTries; ++i) {
      if (runner_->OldCopiesCollide(Stretched(Plan()))) return true;
    }
    return false;
  }

  // False when the sides must take turns from now on.
  bool RunTogether() {
    const RunPlan plan = Plan();
    try {
      auto [old_run, new_run] = runner_->Together(Stretched(plan));
      if ((IsTooBrief(old_run, old_runs_.front(), plan) ||
           IsTooBrief(new_run, new_runs_.front(), plan)) &&
          Lengthen()) {
        return RunTogether();
      }
      if ((StayedBusy(old_run, old_runs_.front()) && StayedBusy(new_run, new_runs_.front())) ||
          (new_run.benchmark.error && !CopiesCollide())) {
        old_runs_.push_back(std::move(old_run));
        new_runs_.push_back(std::move(new_run));
        return true;
      }
      // One doubtful run may have met a page fault from disk.
      if (++doubts_ < 2) return RunTogether();
    } catch (const WorkerFault&) {
      if (!CopiesCollide()) throw;
    }
    together_ = false;
    ForgetPairs();
    return false;
  }

  void RunInTurn() {
    const RunPlan plan = Plan();
    for (const bool is_old : {old_first_, !old_first_}) {
      std::vector<Execution>& runs = is_old ? old_runs_ : new_runs_;
      Execution run;
      do {
        run = RunLike(runs.front(), *runner_, is_old ? Role::kOld : Role::kNew, Stretched(plan));
      } while (IsTooBrief(run, runs.front(), plan) && Lengthen());
      runs.push_back(std::move(run));
      if (!runs.back().benchmark.Ran()) return;
    }
  }

  std::shared_ptr<Runner> runner_;
  std::optional<Execution> first_new_;
  std::vector<Execution> old_runs_;
  std::vector<Execution> new_runs_;
  std::vector<PairSample> pairs_;
  bool together_ = false;                             // at once on one CPU
  bool old_first_ = std::random_device{}() % 2 == 0;  // then in turn, which cancels its effect
  int doubts_ = 0;
  bool has_run_long_ = false;
  double long_seconds_ = 0;      // of every repetition, unless it is 0
  std::size_t brief_pairs_ = 0;  // until there are so many, they only meet fresh processes
  // Longer than the other side's turn, where the library goes by the wall clock.
  double least_repetition_ = 0;
  std::vector<double> old_times_;
  std::vector<double> new_times_;
};

std::string LibraryOf(const Benchmark& benchmark) {
  return benchmark.library_version.empty() ? "one before 1.8.4" : benchmark.library_version;
}

}  // namespace

std::unique_ptr<PairSource> MakeBenchmarkPairs(std::shared_ptr<Runner> runner,
                                               std::optional<Execution> first_new) {
  return std::make_unique<BenchmarkPairs>(std::move(runner), std::move(first_new));
}

std::string PerIteration(Timer timer) { return fmt::format("of {} an iteration", NameOf(timer)); }

std::string WarningOfLibraries(const Benchmark& old_side, const Benchmark& new_side) {
  if (std::max(old_side.threads, new_side.threads) <= 1 ||
      SumsThreads(old_side) == SumsThreads(new_side)) {
    return "";
  }
  return fmt::format(
      "Google Benchmark 1.9.0 changed what a threaded time means. The old side's library is {}, "
      "the new side's {}.",
      LibraryOf(old_side), LibraryOf(new_side));
}

Observation ObservationOf(const Benchmark& benchmark) {
  return {.per = "an iteration",
          .does_nothing = benchmark.Ran() && DoesNothing(benchmark),
          .error = benchmark.error,
          .skip = benchmark.skip,
          .ran_in_part = benchmark.error && !RowsOf(benchmark).empty()};
}

Observation ObservationOf(const std::vector<Execution>& runs) {
  Observation seen = ObservationOf(runs.back().benchmark);
  seen.libraries = runs.front().libraries;
  seen.ran_in_part |= seen.error && runs.size() > 1;
  if (!seen.Ran()) return seen;
  std::vector<double> times;
  std::vector<double> loads;
  std::vector<double> sleeps;
  for (const Execution& run : runs) {
    times.push_back(QuietSeconds(run));
    loads.push_back(run.use.cpu_seconds / run.use.wall_seconds);
    sleeps.push_back(TimeAsleep(run).count());
  }
  seen.amount = Quantile(times, 0);
  seen.work = SteadyWork(runs);
  seen.use.load = Median(loads);
  // A manual time need not be the CPUs' at all.
  const Timer timer = WholeRunTimer(runs.front().benchmark);
  if (timer != Timer::kManual) seen.use.cores = FiguresOf(runs).cores;
  if (timer == Timer::kReal) seen.asleep = Seconds(Median(sleeps));
  return seen;
}

void RunSeveral(Runner& runner, Role side, const Budget& budget, std::vector<Execution>& runs) {
  const RunPlan usual = PlanAfter(runs.front(), kSecondsInARun);
  RunPlan plan = usual;
  const double longest = kLongestAbsence + 4 * plan.min_seconds;
  const Seconds cost(runs.front().use.wall_seconds);
  const std::size_t wanted = runs.size() + budget.StepsBeforeFirstTest(cost) - 1;
  while (runs.size() < wanted && runs.back().benchmark.Ran() && budget.Allows(cost)) {
    Execution run = RunLike(runs.front(), runner, side, plan);
    if (IsTooBrief(run, runs.front(), usual) && plan.min_seconds < longest) {
      plan = {.min_seconds = 2 * plan.min_seconds};
    } else {
      runs.push_back(std::move(run));
    }
  }
}

StoredFigures FiguresOf(const std::vector<Execution>& runs) {
  std::vector<double> logs;
  std::vector<double> cores;
  for (const Execution& run : runs) {
    logs.push_back(std::log(QuietSeconds(run)));
    cores.push_back(CoresSeen(run));
  }
  return {.test = runs.front().benchmark.name,
          .work = SteadyWork(runs),
          .amount = std::exp(Median(logs)),
          .spread = StandardDeviation(logs),
          .processes = static_cast<int>(runs.size()),
          .cores = static_cast<int>(std::ceil(Median(cores)))};
}

}  // namespace peakgate::gbench

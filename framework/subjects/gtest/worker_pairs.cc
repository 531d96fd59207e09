#include "subjects/gtest/worker_pairs.h"

#include <sched.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <random>

#include "base/affinity.h"
#include "core/statistics/summary.h"
#include "subjects/gtest/device_turns.h"
#include "subjects/gtest/longer_look.h"
#include "subjects/gtest/pair_length.h"
#include "subjects/gtest/quiet_figure.h"
#include "subjects/gtest/quiet_turns.h"
#include "subjects/gtest/turns.h"

namespace peakgate {
namespace {

constexpr std::uint32_t kHeapOffsets = 4096;
// Beyond a TLB's reach, it matters which physical pages a process gets.
constexpr double kLeastBytesForPagesToMatter = 8 << 20;
// With fewer, an interval would be much wider for having half as many values.
constexpr std::size_t kLeastPairsToCouple = 12;

PairTimes OwnTimesIn(const PairTimes& pair) {
  return {OwnTimesOf(pair.old_turns), OwnTimesOf(pair.new_turns)};
}

double LogRatioOfTotals(const PairTimes& pair) {
  return std::log(Mean(pair.new_seconds) / Mean(pair.old_seconds));
}

// The log ratio of a pair's totals, less the median of that share of its turns which came first.
// The bias of its processes is in both.
double TotalOverMedian(const PairTimes& times, double share) {
  const PairTimes own = OwnTimesIn(times);
  std::vector<double> turns = AllLogRatiosOf(own);
  turns.resize(static_cast<std::size_t>(std::ceil(share * static_cast<double>(turns.size()))));
  return LogRatioOfTotals(own) - Median(turns);
}

// A lead-in may hold a stall too, but runs from cold caches. So what the lead-ins do to the usual
// turn's ratio is taken off. All turns count, since those that are not quiet may hold the stalls.
double TotalOf(const PairTimes& times) {
  std::vector<double> gaps = AllLogRatiosOf(times);
  for (std::size_t i = 0; i < gaps.size(); ++i)
    gaps[i] -= std::log(times.new_turns[i].whole_seconds / times.old_turns[i].whole_seconds);
  std::sort(gaps.begin(), gaps.end());
  const std::ptrdiff_t quarter = (std::ssize(gaps) + 1) / 4;
  return LogRatioOfTotals(OwnTimesIn(times)) + Mean({gaps.begin() + quarter, gaps.end() - quarter});
}

// Each side starts first in one pair of two, so their mean is free of what that costs.
std::vector<PairSample> Coupled(const std::vector<PairSample>& pairs) {
  std::vector<PairSample> couples;
  for (std::size_t i = 1; i < pairs.size(); i += 2) {
    couples.push_back(
        {(pairs[i - 1].typical + pairs[i].typical) / 2, (pairs[i - 1].total + pairs[i].total) / 2});
  }
  return couples;
}

int CpuAfter(int cpu) {
  const CpuList& cpus = ProcessAffinity();
  const auto next = std::upper_bound(cpus.begin(), cpus.end(), cpu);
  return next == cpus.end() ? cpus.front() : *next;
}

void NoteFirstCalls(Seconds old_side, Seconds new_side, Comparison& comparison) {
  Seconds& shortest = comparison.new_side.first_call;
  shortest = std::min(shortest, new_side);  // noise only slows
  if (old_side > Seconds(0) && new_side > Seconds(0))
    comparison.first_calls.push_back({old_side.count(), new_side.count()});
}

// Settles the heap.
Order FirstOrder(std::uint32_t layout) { return {.repeats = 0, .layout = layout | 1}; }

class WorkerPairs final : public PairSource {
 public:
  WorkerPairs(WorkerPairing pairing, Clock& clock)
      : pairing_(std::move(pairing)),
        clock_(&clock),
        random_(pairing_.seed),
        length_(pairing_.tolerance) {}

  bool Begin(Comparison& comparison) override {
    comparison.pair_time = pairing_.expected_pair_time;
    comparison.schedule = pairing_.schedule;
    return true;
  }

  bool Add(Comparison& comparison) override {
    turns_.push_back(Run(comparison));
    ++started_;
    length_.Learn(LogRatiosOf(turns_.back(), comparison));
    // What is quiet or throttled is known better with each pair, also for the earlier ones.
    if (comparison.schedule == Schedule::kTurnsOnOneCpu && !CouplesPairs()) {
      AddSample(turns_.back(), comparison);
    } else {
      RenewSamples(comparison);
    }
    quiet_times_.push_back(QuietFigure(turns_.back().old_seconds));
    comparison.old_quiet_amount = Quantile(quiet_times_, 0);
    comparison.same_work = comparison.old_side.work == comparison.new_side.work;
    return comparison.same_work && !comparison.old_side.does_nothing;
  }

  std::size_t LookLonger(const LongerLook& look, Comparison& comparison) override {
    const Observation& seen = look.at_old ? comparison.old_side : comparison.new_side;
    if (length_.is_lengthened() && look.at_old) return 0;
    if (Seconds(4 * seen.amount) > look.time || comparison.pair_time / 4 > look.time) return 0;
    const LookOutcome outcome = LookAlone(look, comparison.pairs.size());
    if ((outcome.has_stalls || outcome.has_grown) && !length_.is_lengthened())
      TryLongPairs(look, outcome, comparison);
    if (outcome.has_odd_process) return kPairsForOddProcesses / (pages_matter_ ? 2 : 1);
    const bool has_met_them = pairing_.schedule == Schedule::kTurns && pairing_.new_may_run_twice;
    return has_met_them ? 0 : PairsForFreshProcesses(comparison, look);
  }

 private:
  bool CouplesPairs() const { return pages_matter_ && turns_.size() >= kLeastPairsToCouple; }

  std::vector<double> LogRatiosOf(const PairTimes& pair, const Comparison& comparison) const {
    return comparison.schedule == Schedule::kTurnsOnOneCpu ? AllLogRatiosOf(pair)
                                                           : quiet_.LogRatiosOf(pair);
  }

  void AddSample(const PairTimes& pair, Comparison& comparison) {
    const double typical = Median(LogRatiosOf(pair, comparison));
    const bool judges_percentile = comparison.new_side.work.percentile > 0;
    comparison.pairs.push_back({typical, judges_percentile ? typical : TotalOf(pair)});
    old_times_.push_back(Median(pair.old_seconds));
    new_times_.push_back(Median(pair.new_seconds));
    comparison.old_side.amount = Median(old_times_);
    comparison.new_side.amount = Median(new_times_);
  }

  void RenewSamples(Comparison& comparison) {
    comparison.pairs.clear();
    old_times_.clear();
    new_times_.clear();
    if (!comparison.new_side.on_device) {
      for (const PairTimes& pair : turns_) AddSample(pair, comparison);
      comparison.pairs_in_a_sample = CouplesPairs() ? 2 : 1;
      if (CouplesPairs()) comparison.pairs = Coupled(comparison.pairs);
      return;
    }
    for (const PairTimes& pair : WithoutThrottledTurns(turns_, comparison.throttling))
      AddSample(pair, comparison);
    NoteHostTimes(turns_, comparison);
  }

  LookOutcome LookAlone(const LongerLook& look, std::size_t pairs) {
    std::size_t number = started_;
    LookPlan plan{.look = look, .start = [&](std::optional<int> cpu) {
                    return StartAlone(look.at_old, number++ % kFreshProcesses, cpu);
                  }};
    if (pairing_.schedule == Schedule::kTurns) plan.turns = plan_;
    plan.may_run_twice = !look.at_old && pairing_.new_may_run_twice;
    plan.processes = kFreshProcesses - std::min(pairs, kFreshProcesses - 1);
    std::optional<ScopedAffinity> pin;
    if (plan.turns && plan.turns->pinned) {
      plan.cpu = ::sched_getcpu();
      pin.emplace(std::vector{*plan.cpu});
      if (pairing_.has_spare_cpu) plan.spare_cpu = CpuAfter(*plan.cpu);
    }
    return LookAtSide(plan, *clock_, random_);
  }

  // Noise looks like a stall too, and both sides may have the same ones. So the short pairs stand
  // if a few long ones show that they missed nothing. Otherwise only long ones count from now on.
  void TryLongPairs(const LongerLook& look, const LookOutcome& outcome, Comparison& comparison) {
    constexpr std::size_t kFewest = 3;
    constexpr std::size_t kMost = 8;
    constexpr double kShareOfShortPairs = 0.25;
    const std::ptrdiff_t short_pairs = std::ssize(turns_);
    const Slice usual = plan_->slice;
    const Slice& slice = outcome.turns.slice;
    const int sides = pairing_.schedule == Schedule::kTurns ? 2 : 1;
    // With room for a stall that came at its very end.
    length_.Lengthen(1.25 * sides * outcome.turns.call_cost * outcome.calls);
    // Stalls could hide in the lead-ins, and the short pairs have cleared the warm calls.
    if (!look.at_old) plan_->slice = {.calls = slice.lead_in + slice.calls};

    const Stopwatch stopwatch(*clock_);
    std::vector<double> missed;
    while (missed.size() < kMost && stopwatch.Elapsed() < 4 * look.time && Add(comparison)) {
      const double value = TotalOverMedian(turns_.back(), kShareOfShortPairs);
      missed.push_back(look.at_old ? -value : value);
      if (missed.size() >= kFewest && IntervalOf(missed, 0.05, Centre::kMean).high < look.room)
        break;
    }
    if (missed.size() >= kFewest && Mean(missed) < look.room) {
      length_.Lengthen(Seconds(0));
      plan_->slice = usual;
      return;
    }
    comparison.needs_long_pairs = !look.at_old;
    turns_.erase(turns_.begin(), turns_.begin() + short_pairs);
    RenewSamples(comparison);
  }

  // With the layout of the last pair, so that it differs from another only by what it draws itself.
  std::unique_ptr<Worker> StartAlone(bool is_old, std::size_t number, std::optional<int> cpu) {
    if (pairing_.announce) {
      pairing_.announce(
          {.number = number, .may_be_copies = true, .old_first = is_old, .is_alone = true});
    }
    assignment_.count_cores = false;
    assignment_.brief_warm_up = may_be_brief_;
    auto worker = (is_old ? pairing_.start_old : pairing_.start_new)(assignment_);
    Order first_order = FirstOrder(layout_);
    first_order.cpu = cpu;
    worker->Run(first_order);
    return worker;
  }

  // The first pair also shows both sides and sets the plan.
  PairTimes Run(Comparison& comparison) {
    Assignment& assignment = assignment_ = pairing_.assignment;
    assignment.heap_offset = static_cast<std::uint32_t>(random_() % kHeapOffsets);
    // Noise only lowers a count of cores, so one that looks like a loss is taken again.
    const int cores_before = std::max(comparison.old_side.use.cores, pairing_.may_pin ? 1 : 2);
    assignment.count_cores = !plan_ || comparison.new_side.use.cores < cores_before;
    assignment.brief_warm_up = may_be_brief_;
    layout_ = static_cast<std::uint32_t>(random_());
    // Whichever starts first gets other pages, so each does so equally often.
    old_first_ = plan_ ? !old_first_ : random_() % 2 == 0;
    if (pairing_.schedule == Schedule::kTurns) {
      if (std::optional<PairTimes> times = RunTogether(assignment, comparison)) return *times;
      comparison.schedule = pairing_.schedule = Schedule::kApart;
    }
    return RunInTurn(assignment, comparison);
  }

  void Announce(const Assignment& assignment, const Comparison& comparison) const {
    if (!pairing_.announce) return;
    // What looks like a failure is confirmed by new processes, as in any other run.
    const bool looks_worse = comparison.pairs.size() >= 3 &&
                             comparison.judgement.ratio.estimate > 1 + pairing_.tolerance;
    // In a race for the free pages, one side can get the worse ones for dozens of pairs.
    const bool may_start_together = may_be_brief_ && !pages_matter_;
    pairing_.announce({started_, !looks_worse, may_start_together, old_first_, assignment});
  }

  // Nothing when the first pair shows that its workers cannot live side by side.
  std::optional<PairTimes> RunTogether(const Assignment& assignment, Comparison& comparison) {
    const Stopwatch start(*clock_);
    Announce(assignment, comparison);
    // The order of their ends decides the next pair's pages too, so it alternates with the starts.
    std::array<std::unique_ptr<Worker>, 2> workers;
    std::unique_ptr<Worker>& old_side = old_first_ ? workers[0] : workers[1];
    std::unique_ptr<Worker>& new_side = old_first_ ? workers[1] : workers[0];
    for (const bool is_old : {old_first_, !old_first_}) {
      std::unique_ptr<Worker>& worker = is_old ? old_side : new_side;
      worker = (is_old ? pairing_.start_old : pairing_.start_new)(assignment);
      if (!plan_) comparison.why_apart = worker->WhyAlone();
      if (!comparison.why_apart.empty()) return std::nullopt;
    }
    const Seconds sampling =
        length_.Next(comparison.pairs, start.Elapsed(),
                     plan_ && plan_->pinned ? std::optional(plan_->TurnCost()) : std::nullopt);

    const bool is_first = !plan_;
    if (is_first) {
      comparison.old_side = ObservationOf(old_side->ready());
      comparison.new_side = ObservationOf(new_side->ready());
      Profile old_profile = old_side->ready().profile;
      old_profile.use.caller_only &= pairing_.may_pin;
      plan_ = PlanTurns(old_profile, new_side->ready().profile, comparison.new_side.work);
      if (plan_->pinned) comparison.schedule = Schedule::kTurnsOnOneCpu;
      may_be_brief_ = plan_->pinned;
      pages_matter_ = plan_->pinned && std::max(old_side->OwnBytes(), new_side->OwnBytes()) >
                                           kLeastBytesForPagesToMatter;
    } else if (int& cores = comparison.new_side.use.cores; assignment.count_cores) {
      cores = std::max(cores, new_side->ready().profile.use.cores);
    }
    std::optional<ScopedAffinity> pin;
    NoteFirstCalls(old_side->ready().profile.first_call, new_side->ready().profile.first_call,
                   comparison);
    Order first_order = FirstOrder(layout_);
    if (plan_->pinned) {
      // This process joins them, so that no turn starts on a core that has just been idle.
      first_order.cpu = ::sched_getcpu();
      pin.emplace(std::vector{*first_order.cpu});
    }
    (old_first_ ? old_side : new_side)->Run(first_order);
    (old_first_ ? new_side : old_side)->Run(first_order);
    if (is_first) FitLeadIn(*old_side, *new_side, *plan_);
    CatchUp(*old_side, *new_side);
    if (plan_->pinned)
      return TakeTurns(*old_side, *new_side, *plan_, TurnsFor(*plan_, sampling / 2), random_);
    return TakeQuietTurns(*old_side, *new_side, sampling);
  }

  // A neighbour's burst can outlast a pair, so a pair with few quiet turns goes on for a while.
  PairTimes TakeQuietTurns(Worker& old_side, Worker& new_side, Seconds sampling) {
    constexpr int kWantedTurns = 8;
    constexpr int kMostBatches = 6;
    const Seconds length =
        std::max(sampling, std::min(2 * kWantedTurns * plan_->TurnCost(), 3 * sampling));
    const Stopwatch stopwatch(*clock_);
    PairTimes times;
    std::size_t wanted = 0;
    for (int batch = 0; batch < kMostBatches; ++batch) {
      const PairTimes more =
          TakeTurns(old_side, new_side, *plan_, TurnsFor(*plan_, length / 2), random_);
      quiet_.Learn(more);
      times.Append(more);
      if (batch == 0) wanted = std::min<std::size_t>(kWantedTurns, more.old_seconds.size() + 1) / 2;
      if (quiet_.CountIn(times) >= wanted || stopwatch.Elapsed() > kLongestPair / 2) break;
    }
    return times;
  }

  PairTimes RunInTurn(const Assignment& assignment, Comparison& comparison) {
    const int cpu = ::sched_getcpu();
    Announce(assignment, comparison);
    PairTimes times;
    std::pair<Seconds, Seconds> first_calls;
    for (const bool is_old : {old_first_, !old_first_}) {
      const Stopwatch start(*clock_);
      const auto worker = (is_old ? pairing_.start_old : pairing_.start_new)(assignment);
      const Ready& ready = worker->ready();
      Order first_order = FirstOrder(layout_);

      if (pairing_.may_pin && comparison.old_side.use.caller_only &&
          comparison.new_side.use.caller_only && plan_) {
        first_order.cpu = cpu;
      }
      if (!plan_) (is_old ? comparison.old_side : comparison.new_side) = ObservationOf(ready);
      (is_old ? first_calls.first : first_calls.second) = ready.profile.first_call;
      worker->Run(first_order);
      AddRunAlone(*worker, is_old, PlanTurns(ready.profile, ready.profile, ready.work),
                  length_.Next(comparison.pairs, start.Elapsed(), /*turn=*/std::nullopt), times);
    }
    plan_.emplace();
    NoteFirstCalls(first_calls.first, first_calls.second, comparison);
    quiet_.Learn(times);
    return times;
  }

  WorkerPairing pairing_;
  Clock* clock_;
  std::mt19937 random_;
  PairLength length_;
  std::optional<TurnPlan> plan_;
  bool may_be_brief_ = false;  // in the warm-up
  bool pages_matter_ = false;
  bool old_first_ = false;
  std::size_t started_ = 0;  // pairs
  Assignment assignment_;    // of this pair
  std::uint32_t layout_ = 0;
  std::vector<double> old_times_;
  std::vector<double> new_times_;
  std::vector<double> quiet_times_;
  std::vector<PairTimes> turns_;  // of each pair
  QuietTurns quiet_;
};

}  // namespace

Observation ObservationOf(const Ready& ready) {
  return {.amount = ready.profile.time.count(),
          .work = ready.work,
          .use = ready.profile.use,
          .libraries = ready.libraries,
          .does_nothing = ready.profile.does_nothing,
          .on_device = ready.profile.on_device,

          .tolerance = ready.tolerance,
          .host_tolerance = ready.host_tolerance,
          .first_call = ready.profile.first_call,
          .parameter = ready.parameter};
}

std::unique_ptr<PairSource> MakeWorkerPairs(WorkerPairing pairing, Clock& clock) {
  return std::make_unique<WorkerPairs>(std::move(pairing), clock);
}

SoloRuns MeasureWorkersAlone(const StartWorker& start, Assignment assignment, const Budget& budget,
                             Clock& clock) {
  constexpr Seconds kSampling{0.012};
  std::mt19937 random(std::random_device{}());
  std::vector<double> log_times;
  SoloRuns runs;
  std::size_t wanted = 1;
  Seconds process_time{};
  while (log_times.empty() || (log_times.size() < wanted && budget.Allows(process_time))) {
    const Stopwatch stopwatch(clock);
    assignment.heap_offset = static_cast<std::uint32_t>(random() % kHeapOffsets);
    const std::unique_ptr<Worker> worker = start(assignment);
    const Ready& ready = worker->ready();
    const std::optional<double> percentile =
        ready.work.percentile > 0 ? std::optional(ready.work.percentile) : std::nullopt;
    const TurnPlan plan{{0, CallsFor(kQuietSlice, ready.profile.cost, percentile)},
                        ready.profile.cost};
    worker->Run(FirstOrder(static_cast<std::uint32_t>(random())));
    log_times.push_back(std::log(QuietFigure(RunAlone(*worker, plan, kSampling))));
    process_time = stopwatch.Elapsed();
    if (log_times.size() == 1) {
      wanted = budget.StepsBeforeFirstTest(process_time);
      runs.best = ObservationOf(ready);
    }
  }
  runs.best.amount = std::exp(Quantile(log_times, 0));
  runs.figures = {.work = runs.best.work,
                  .amount = std::exp(Median(log_times)),
                  .spread = StandardDeviation(log_times),
                  .processes = static_cast<int>(log_times.size())};
  return runs;
}

}  // namespace peakgate

#include "gate/limits/sweeps.h"

#include <algorithm>
#include <cmath>

#include "core/system/error.h"
#include "gate/limits/growth.h"
#include "gate/limits/timing.h"

namespace peakgate {
namespace {

using Point = SweepEvidence::Point;

struct Survey {
  std::vector<Profile> profiles;
  SweepEvidence sweep;
};

// The sizes take turns, and the least disturbed turn of each counts.
Survey SurveySizes(std::span<LiveWorkload* const> workloads, const Budget& budget) {
  constexpr int kRounds = 7;
  Survey survey;
  for (LiveWorkload* workload : workloads) {
    survey.profiles.push_back(workload->WarmUp(budget));
    survey.sweep.points.push_back({workload->description(), INFINITY});
  }
  Seconds took{};
  for (int round = 0; round < kRounds && (round == 0 || budget.Allows(4 * took, 10)); ++round) {
    const Stopwatch stopwatch(workloads.front()->clock());
    for (std::size_t i = 0; i < workloads.size(); ++i) {
      const Slice slice =
          WarmSlice(workloads[i]->description(), survey.profiles[i], Seconds(0.002));
      double& seconds = survey.sweep.points[i].seconds;
      seconds = std::min(seconds, workloads[i]->SampleWithoutWaits(slice).most);
    }
    took = stopwatch.Elapsed();
  }
  return survey;
}

Growth GrowthAt(const std::vector<std::size_t>& places, double Point::*cost,
                const SweepEvidence& sweep) {
  std::vector<SizedCost> costs;
  costs.reserve(places.size());
  for (const std::size_t i : places)
    costs.push_back({*sweep.points[i].workload.size, sweep.points[i].*cost});
  return GrowthOf(costs, *sweep.complexity);
}

// Returns the places that it has counted: none, or enough for a shape.
std::vector<std::size_t> CountInstructions(std::vector<std::int64_t> sizes,
                                           const std::function<Counts(std::size_t)>& count,
                                           SweepEvidence& sweep) {
  // A simulator takes some fifty times as long.
  constexpr double kLongestCall = 0.2;
  while (!sizes.empty() && sweep.points[sizes.size() - 1].seconds > kLongestCall) {
    sizes.pop_back();
    sweep.why_no_counts = "its longest calls take too long";
  }
  std::vector<std::size_t> places = SpreadSizes(sizes);
  if (places.size() < kLeastSpreadSizes) return {};
  for (const std::size_t i : places) {
    const Counts counts = count(i);
    if (!counts.instructions) {
      sweep.why_no_counts = counts.why_not;
      return {};
    }
    sweep.points[i].instructions = std::max(*counts.instructions, 1.0);
  }
  return places;
}

}  // namespace

WorkUnit WorkUnitOf(const Description& description) {
  if (description.items) return {"item", *description.items};
  if (description.flops) return {"FLOP", *description.flops};
  return description.bytes ? WorkUnit{"B", *description.bytes} : WorkUnit();
}

LimitEvidence MeasureComplexity(std::span<LiveWorkload* const> workloads, Complexity complexity,
                                const std::function<Counts(std::size_t)>& count,
                                const Budget& budget) {
  if (complexity < Complexity::kConstant || complexity > Complexity::kCubic)
    throw Error("EXPECT_COMPLEXITY: {} is no Complexity", static_cast<int>(complexity));
  std::vector<std::int64_t> sizes;
  for (const LiveWorkload* workload : workloads)
    sizes.push_back(workload->description().size.value());
  std::vector<std::size_t> places = SpreadSizes(sizes);
  if (places.size() < kLeastSpreadSizes) {
    throw Error(
        "EXPECT_COMPLEXITY needs three sizes, each at least twice the one before. Four that are "
        "4 times apart tell most: {{1000, 4000, 16000, 64000}}.");
  }
  SweepEvidence sweep = SurveySizes(workloads, budget).sweep;
  sweep.complexity = complexity;
  const Growth of_time = GrowthAt(places, &Point::seconds, sweep);
  Decision decision = of_time == Growth::kSoars   ? Decision::kBeyond
                      : of_time == Growth::kRises ? Decision::kUnknown
                                                  : Decision::kWithin;
  // Caches and branch predictors bend the time, and leave the count as it is.
  const bool is_clear = of_time == Growth::kFlat || of_time == Growth::kSoars;
  if (const auto counted =
          is_clear ? std::vector<std::size_t>() : CountInstructions(sizes, count, sweep);
      !counted.empty()) {
    const bool rises = GrowthAt(counted, &Point::instructions, sweep) >= Growth::kRises;
    sweep.rests_on_counts = rises || counted.back() == places.back();
    if (sweep.rests_on_counts) {
      decision = rises ? Decision::kBeyond : Decision::kWithin;
      places = counted;
    }
  }
  const Point& first = sweep.points.front();
  const Point& last = sweep.points.back();
  sweep.ignores_size = decision == Decision::kWithin && complexity >= Complexity::kLinear &&
                       last.seconds < 1.2 * first.seconds &&
                       WorkUnitOf(last.workload).count >= 4 * WorkUnitOf(first.workload).count;
  if (sweep.ignores_size) decision = Decision::kUnknown;
  // The first size may be all overhead.
  sweep.from = places[places.size() - kLeastSpreadSizes];
  sweep.to = places.back();
  const auto cost = sweep.rests_on_counts ? &Point::instructions : &Point::seconds;
  const double growth = sweep.points[sweep.to].*cost / sweep.points[sweep.from].*cost;
  return {.decision = decision,
          .rounds = 1,
          .value = {growth, growth, growth},
          .limit = AllowedGrowth(complexity, sizes[sweep.from], sizes[sweep.to]),
          .elapsed = budget.Elapsed(),
          .call = Seconds(sweep.points[sweep.to].seconds),
          .sweep = sweep};
}

LimitEvidence MeasureCliffs(std::span<LiveWorkload* const> workloads, double factor,
                            const Budget& budget) {
  if (!(factor > 1) || !std::isfinite(factor))
    throw Error("EXPECT_NO_CLIFF: the factor must be above 1, not {}; 1.5 allows 50% more", factor);
  const std::string_view unit = WorkUnitOf(workloads.front()->description()).name;
  for (const LiveWorkload* workload : workloads) {
    if (unit != WorkUnit().name && unit == WorkUnitOf(workload->description()).name) continue;
    throw Error(
        "EXPECT_NO_CLIFF compares the time for an item, FLOP or byte. Declare the same one for "
        "each size, as with Items(n).");
  }
  Survey survey = SurveySizes(workloads, budget);
  std::vector<Point>& points = survey.sweep.points;
  const auto contender = [&](std::size_t i) {
    return Contender{workloads[i], survey.profiles[i], WorkUnitOf(points[i].workload).count};
  };
  struct Step {
    std::size_t fast;
    std::size_t slow;
    double ratio;
  };
  std::vector<Step> steps;
  for (std::size_t i = 1; i < points.size(); ++i) {
    const double ratio =
        points[i].seconds / contender(i).items / (points[i - 1].seconds / contender(i - 1).items);
    steps.push_back(ratio >= 1 ? Step{i - 1, i, ratio} : Step{i, i - 1, 1 / ratio});
  }
  std::sort(steps.begin(), steps.end(),
            [](const Step& a, const Step& b) { return a.ratio > b.ratio; });

  LimitEvidence evidence{.decision = Decision::kWithin, .rounds = 1, .limit = factor};
  for (const Step& step : steps) {
    const bool is_steepest = &step == &steps.front();
    if (evidence.decision == Decision::kBeyond || (!is_steepest && step.ratio < std::sqrt(factor)))
      break;
    // The slow one must keep so much of the other's speed.
    const Judged judged =
        MeasureSpeedup(contender(step.slow), contender(step.fast), 1 / factor, budget);
    if (!is_steepest && judged.decision == Decision::kWithin) continue;
    if (!is_steepest && judged.decision == evidence.decision) continue;
    const Interval& kept = judged.interval;
    evidence.decision = judged.decision;
    evidence.value = judged.rounds == 0 ? Interval{step.ratio, step.ratio, step.ratio}
                                        : Interval{1 / kept.high, 1 / kept.estimate, 1 / kept.low};
    survey.sweep.from = step.fast;
    survey.sweep.to = step.slow;
  }
  evidence.elapsed = budget.Elapsed();
  evidence.call = Seconds(points[survey.sweep.to].seconds);
  evidence.sweep = survey.sweep;
  return evidence;
}

}  // namespace peakgate

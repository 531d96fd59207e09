// Words for the assertions on all the sizes of a sweep.

#include <cmath>
#include <utility>

#include "core/system/text.h"
#include "gate/limits/growth.h"
#include "gate/limits/sweeps.h"
#include "machine/cpu/facts.h"
#include "machine/cpu/levels.h"
#include "reports/verdicts/parts.h"

namespace peakgate {
namespace {

using Point = SweepEvidence::Point;

std::string LevelOf(const Description& workload) {
  if (workload.gpus || !(workload.working_set_bytes || workload.bytes)) return "";
  const double footprint =
      workload.working_set_bytes ? *workload.working_set_bytes : *workload.bytes;
  return std::string(NameOf(LevelFor(HostMachine(), footprint, workload.threads.value_or(1))));
}

std::string RateOf(const Point& point) {
  const WorkUnit unit = WorkUnitOf(point.workload);
  return FormatRate(unit.count / point.seconds, unit.name);
}

void ListSizes(const Wording& wording, const SweepEvidence& sweep) {
  constexpr std::size_t kMostListed = 12;
  std::vector<std::string> lines;
  for (std::size_t i = 0; i < sweep.points.size(); ++i) {
    const Point& point = sweep.points[i];
    if (sweep.points.size() > kMostListed && i != sweep.from && i != sweep.to) continue;
    std::string& line = lines.emplace_back(fmt::format(
        "n={}: {}, {}", *point.workload.size, FormatSeconds(point.seconds), RateOf(point)));
    if (point.instructions > 0) line += fmt::format(", {:.0f} instructions", point.instructions);
    if (const std::string level = LevelOf(point.workload); !level.empty()) line += ", in " + level;
  }
  wording.result.Add("measured", Join(lines, "\n"));
}

void WordComplexity(const Wording& wording, const LimitEvidence& limit) {
  const SweepEvidence& sweep = *limit.sweep;
  const char* complexity = NameOf(*sweep.complexity);
  const std::int64_t from = *sweep.points[sweep.from].workload.size;
  const std::int64_t to = *sweep.points[sweep.to].workload.size;
  const std::string growth =
      fmt::format("from n={} to n={} its {} {:.1f} times, where {} gives {:.1f}", from, to,
                  sweep.rests_on_counts ? "instructions grow" : "time grows", limit.value.estimate,
                  complexity, limit.limit);
  if (limit.decision == Decision::kWithin)
    return wording.Say(fmt::format("keeps to {}: {}", complexity, growth),
                       fmt::format("within {}", complexity));
  if (sweep.ignores_size) {
    wording.Say("could not be judged: it takes the same time at every size, though its work grows",
                "the size has no effect");
    return wording.result.Add(
        "fix", "Give each size its own data, captured by value, or take larger sizes.");
  }
  if (limit.decision == Decision::kUnknown) {
    wording.Say(
        fmt::format("could not be judged: {}, and leaving a cache could explain that", growth),
        "a cache could explain its growth");
    wording.result.Add("cause",
                       fmt::format("Its instructions cannot be counted: {}.", sweep.why_no_counts));
    return wording.result.Add("fix", "Mend that, or give four sizes that are 4 times apart.");
  }
  const double power = std::log(limit.value.estimate) /
                       std::log(static_cast<double>(to) / static_cast<double>(from));
  wording.Say(fmt::format("grows faster than {}: {}", complexity, growth),
              fmt::format("n^{:.1f}, needs {}", power, complexity));
  wording.result.Add("cause", fmt::format("Its cost grows like n^{:.1f}.", power));
}

void WordCliff(const Wording& wording, const LimitEvidence& limit) {
  const Description& fast = limit.sweep->points[limit.sweep->from].workload;
  const Description& slow = limit.sweep->points[limit.sweep->to].workload;
  const std::string_view unit = WorkUnitOf(slow).name;
  const std::string step = fmt::format("{} takes {:.2f} times as long at n={} as at n={}",
                                       unit == "item" ? "an item"
                                       : unit == "B"  ? "a byte"
                                                      : "a FLOP",
                                       limit.value.estimate, *slow.size, *fast.size);
  const std::string brief =
      fmt::format("{:.2f}x at n={}, allows {:g}x", limit.value.estimate, *slow.size, limit.limit);
  if (limit.decision == Decision::kUnknown) return wording.SayUndecided(step, limit.elapsed);
  const bool fails = limit.decision == Decision::kBeyond;
  wording.Say(fmt::format("has {} {}; {:g} is allowed", fails ? "a cliff:" : "no cliff: at most,",
                          step, limit.limit),
              brief);
  if (fails && *slow.size > *fast.size && LevelOf(slow) != LevelOf(fast))
    wording.result.Add("cause", fmt::format("Its data no longer fits {} there.", LevelOf(fast)));
}

}  // namespace

void WordSweep(const Wording& wording, const LimitEvidence& limit) {
  ListSizes(wording, *limit.sweep);
  return limit.sweep->complexity ? WordComplexity(wording, limit) : WordCliff(wording, limit);
}

void AddSweepPoints(const Wording& wording) {
  const std::optional<Description>& workload = wording.evidence.workload;
  if (!workload || !workload->size) return;
  ResultSweep& sweep = wording.result.sweep;
  const auto add = [&](const Description& one, double seconds, double baseline_seconds) {
    const double count = WorkUnitOf(one).count;
    sweep.name = NameWithoutSize(one);
    sweep.unit = WorkUnitOf(one).name;
    sweep.points.push_back({*one.size, count / seconds,
                            baseline_seconds > 0 ? count / baseline_seconds : 0, LevelOf(one)});
  };
  const Amounts time = std::as_const(wording.result.figures).Of(kTimeMetric);
  if (const auto& limit = wording.evidence.limit; limit && limit->sweep) {
    for (const Point& point : limit->sweep->points) add(point.workload, point.seconds, 0);
  } else if (time.today.value > 0.0) {
    add(*workload, *time.today.value, time.baseline.value_or(0));
  }
}

}  // namespace peakgate

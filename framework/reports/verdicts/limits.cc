// Words for the assertions that hold a workload to a fixed limit.

#include "core/system/text.h"
#include "gate/limits/peak_share.h"
#include "protocol/requests.h"
#include "reports/verdicts/parts.h"

namespace peakgate {
namespace {

void SayOfLimit(const Wording& wording, BoundedFigure& figure, const std::string& predicate,
                const std::string& brief) {
  const LimitEvidence& limit = *wording.evidence.limit;
  figure = {limit.value.estimate};
  if (wording.result.assertion != kMetricAtMost)
    figure = {limit.value.estimate, limit.value.low, limit.value.high};
  if (limit.decision == Decision::kUnknown && !limit.implausible)
    return wording.SayUndecided(brief, limit.elapsed);
  wording.Say(predicate, brief);
}

void WordTime(const Wording& wording, const LimitEvidence& limit) {
  const std::optional<double> percentile = PercentileOf(*wording.evidence.workload);
  const std::string time = FormatSeconds(limit.value.estimate);
  const std::string allowed = FormatSeconds(limit.limit);
  Amounts& amounts = wording.result.figures.Of(kTimeMetric);
  amounts.limit = limit.limit;
  SayOfLimit(wording, amounts.today,
             fmt::format("takes {} a call ({}); below {} is required", time,
                         percentile ? fmt::format("percentile {:g}", *percentile * 100) : "median",
                         allowed),
             fmt::format("{}, limit {}", time, allowed));
}

void WordSpeedup(const Wording& wording, const LimitEvidence& limit) {
  for (const auto& [name, call, cores, gpus] : limit.contenders) {
    wording.result.Add(
        &name == &limit.contenders.front().name ? "fast" : "slow",
        fmt::format("{:.60}: {} a call on {}", name, FormatSeconds(call.count()),
                    gpus > 0 ? FormatCount(gpus, "GPU") : FormatCount(cores, "core")));
  }
  wording.result.figures.required_speedup = limit.limit;
  SayOfLimit(wording, wording.result.figures.speedup,
             fmt::format("has a speed-up of {:.2f}{}; {:g} is required", limit.value.estimate,
                         wording.evidence.workload->items ? " per item" : "", limit.limit),
             fmt::format("{:.2f}x, needs {:g}x", limit.value.estimate, limit.limit));
}

void WordMetric(const Wording& wording, const LimitEvidence& limit) {
  const MetricDescriptor& metric = *wording.evidence.metric;
  const std::string amount = metric.format(limit.value.estimate);
  wording.result.metric = metric.name;
  Amounts& amounts = wording.result.figures.Of(metric);
  amounts.limit = limit.limit;
  SayOfLimit(wording, amounts.today,
             fmt::format("{} {} {}; the limit is {}", metric.verb, amount, metric.per,
                         metric.format(limit.limit)),
             fmt::format("{}, limit {}", amount, metric.format(limit.limit)));
}

void WordBusy(const Wording& wording, const LimitEvidence& limit) {
  const Description& workload = *wording.evidence.workload;
  wording.result.Add(
      "measured",
      fmt::format("{} a call; the share is the driver's count of the time with a kernel running{}",
                  FormatSeconds(limit.call.count()),
                  workload.reset || workload.cold_cache ? ", including Reset and ColdCache" : ""));
  const std::string share = FormatShare(limit.value.estimate);
  const std::string keeps =
      fmt::format("keeps {} busy for {} of the time",
                  wording.assertion.devices.size() == 1 ? "its GPU" : "its least used GPU", share);
  SayOfLimit(wording, wording.result.figures.share,
             fmt::format("{}; {} is required", keeps, FormatShare(limit.limit)),
             fmt::format("busy {}, needs {}", share, FormatShare(limit.limit)));
  if (wording.judgement.reason != Reason::kSharedGpu) return;
  wording.Say(fmt::format("{}, but other processes alone keep it {} busy", keeps,
                          FormatShare(limit.others_busy)),
              "the GPU is shared");
}

// What the figure was taken on, or of.
std::string DescribeScope(const std::optional<Description>& workload, int cores) {
  std::string threads = FormatCount(cores, "thread");
  if (!workload) return threads;
  if (workload->gpus) return workload->stream ? "time on its stream" : "wall time";
  if (!workload->threads) return threads + " seen";
  return *workload->threads == cores
             ? threads + " declared"
             : fmt::format("{} usable of {} declared", threads, *workload->threads);
}

void AddRoofs(const Wording& wording, const LimitEvidence& limit) {
  Result& result = wording.result;
  const std::optional<Description>& workload = wording.evidence.workload;
  const bool crosses_link = workload && workload->level && IsLink(*workload->level);
  const char* counting = crosses_link ? "; a byte counts once" : "; bytes read plus bytes written";
  for (const LimitEvidence::Roof& roof : limit.roofs) {
    if (!roof.is_lowest) continue;
    result.Add("measured",
               fmt::format("{} ({}, {})", FormatRate(roof.work / limit.call.count(), roof.unit),
                           roof.kind, DescribeScope(workload, limit.cores)));
  }
  for (const LimitEvidence::Roof& roof : limit.roofs) {
    result.Add("peak",
               fmt::format("{} ({}{}{}){}", FormatRate(roof.peak, roof.unit), roof.source,
                           roof.is_spec ? "" : ", measured during this test",
                           roof.unit == "B" ? counting : "",
                           limit.roofs.size() > 1 && roof.is_lowest ? ", the tighter limit" : ""));
    WorkFigures& figures = roof.unit == "B" ? result.figures.bytes : result.figures.flops;
    figures.per_second = roof.work / limit.call.count();
    figures.peak_per_second = roof.peak;
    (roof.unit == "B" ? result.bandwidth_roof : result.compute_roof) = roof.kind;
  }
}

const char* FixOfImplausible(const std::optional<Description>& workload) {
  if (!workload) return "Check the counter, the precision and the level.";
  return workload->gpus ? "Check Flops() and its unit, and Bytes() and its level. Floats on tensor "
                          "cores, as cuDNN has them by default, are Flops<peakgate::Tf32>. For a "
                          "GPU that is faster than its datasheet, give its peak in peakgate.json."
                        : "Check Flops(), Bytes() and WorkingSet(), and return the body's result.";
}

void WordPeak(const Wording& wording, const LimitEvidence& limit) {
  Result& result = wording.result;
  const std::optional<Description>& workload = wording.evidence.workload;
  if (!workload || !workload->gpus) result.figures.cores = limit.cores;
  AddRoofs(wording, limit);
  const std::string required = FormatShare(limit.limit);
  const std::string reached = fmt::format("{} of {}", FormatShare(limit.value.estimate),
                                          limit.roofs.size() > 1 ? "its roofline" : "peak");
  SayOfLimit(wording, wording.result.figures.share,
             fmt::format("reaches {}; {} is required", reached, required),
             fmt::format("{}, needs {}", reached, required));
  if (limit.decision == Decision::kUnknown && limit.value_at_best > 1.05 * limit.value.estimate) {
    result.Add("note",
               fmt::format("Other work has taken its CPUs, or shared its cores or the memory. "
                           "Without that, it may reach up to {}.",
                           FormatShare(std::min(limit.value_at_best, 1.0))));
  }
  if (limit.implausible) {
    wording.Say(fmt::format("reaches {}, which is impossible", reached), reached);
    result.Add("cause", "The declared work is too high, or some was optimised away.");
    result.Add("fix", FixOfImplausible(workload));
  } else if (workload && workload->level == Level::kPeerLink &&
             limit.value.estimate > kMostPlausibleShare) {
    result.Add("note",
               "A faster link than PCIe joins these GPUs. To compare with that link's speed, give "
               "peer_link_gb_per_s under \"gpus\" in peakgate.json.");
  }
  if (!workload || !workload->items) return;
  result.figures.items_per_second = *workload->items / limit.call.count();
  result.brief += ", " + FormatRate(*workload->items / limit.call.count(), "item");
}

void WordExplained(const Wording& wording, const LimitEvidence& limit) {
  std::string predicate = fmt::format("takes {} a call", FormatSeconds(limit.call.count()));
  if (!limit.roofs.empty()) {
    predicate += fmt::format(", and reaches {} of {}", FormatShare(limit.value.estimate),
                             limit.roofs.size() > 1 ? "its roofline" : "peak");
  }
  wording.Say(predicate, predicate);
  AddRoofs(wording, limit);
  if (limit.implausible) wording.result.Add("fix", FixOfImplausible(wording.evidence.workload));
}

void WordLostCores(const Wording& wording, const LimitEvidence& limit) {
  wording.Say(
      fmt::format("uses {}; it used {} when {} was recorded", FormatCount(limit.cores, "core"),
                  limit.lost_cores->cores, ShortCommit(limit.lost_cores->commit)),
      "fewer cores than recorded");
  wording.AddFinding(FindingId::kLostThreads, likelihood::kProven,
                     "It runs on fewer threads than before. Comparing it with the "
                     "peak of fewer cores would hide that.",
                     "Restore them, declare Threads(n), or accept it: " +
                         RecordCommand(wording.assertion.project.suite));
}

}  // namespace

void WordLimit(const Wording& wording) {
  const LimitEvidence& limit = *wording.evidence.limit;
  const std::string& assertion = wording.result.assertion;
  if (wording.assertion.Explains()) return WordExplained(wording, limit);
  if (limit.sweep) return WordSweep(wording, limit);
  if (limit.lost_cores) return WordLostCores(wording, limit);
  if (limit.rounds == 0)
    return wording.SayUndecided("the time ran out before the first sample", limit.elapsed);
  if (assertion == kTimeBelow) return WordTime(wording, limit);
  if (assertion == kSpeedup) return WordSpeedup(wording, limit);
  if (assertion == kMetricAtMost) return WordMetric(wording, limit);
  wording.result.figures.required_share = limit.limit;
  wording.result.figures.Of(kTimeMetric).today.value = limit.call.count();
  return assertion == kDeviceBusy ? WordBusy(wording, limit) : WordPeak(wording, limit);
}

}  // namespace peakgate

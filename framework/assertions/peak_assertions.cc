#include <algorithm>
#include <vector>

#include "assertions/assertion.h"
#include "assertions/first_look.h"
#include "assertions/roofs.h"
#include "assertions/session.h"
#include "measurement/peak_share.h"
#include "replay/loaded_libraries.h"
#include "replay/protocol.h"
#include "system/text.h"

namespace peakgate {
namespace {

struct PeakKind {
  const char* name;
  bool compute;
  bool bandwidth;
  std::optional<double> Rule::*share;
};

// An undeclared count sets the peak, so a lost thread would lower the peak along with the speed.
bool CoresFell(Assertion& assertion, Sampler& sampler, Profile& profile) {
  if (sampler.description().threads || profile.use.cores >= ThisMachine().usable_cores) {
    return false;
  }
  const std::optional<Baseline> baseline = FindRecorded(assertion.project, assertion.result.key);
  if (!baseline || baseline->record->figures.work != WorkOf(sampler.description())) return false;
  const RecordedBaseline& record = *baseline->record;
  // On other hardware, all that is known is whether it was parallel.
  const int recorded = record.fingerprint.id == assertion.project.fingerprint.id
                           ? record.figures.cores
                           : std::min(record.figures.cores, 2);
  const auto fell = [&] { return profile.use.cores <= 0.75 * recorded; };
  for (int look = 0; look < 3 && fell() && profile.cost < Seconds(1); ++look) {
    profile = LookAgain(sampler);
  }
  if (!fell()) return false;
  assertion.End(Verdict::kFail,
                fmt::format("uses {}; it used {} when {} was recorded",
                            FormatCount(profile.use.cores, "core"), record.figures.cores,
                            ShortCommit(baseline->commit)),
                "fewer cores than recorded");
  assertion.result.Add("cause", "It lost threads, and a share of a smaller peak would hide that.");
  assertion.result.Add("fix", fmt::format("Restore them, declare Threads(n), or accept it: {}",
                                          RecordCommand(assertion.project.suite)));
  return true;
}

std::string DescribeCores(const Description& description, int cores) {
  const std::string threads = FormatCount(cores, "thread");
  if (!description.threads) return threads + " seen";
  if (*description.threads == cores) return threads + " declared";
  return fmt::format("{} usable of {} declared", threads, *description.threads);
}

void AddPeakDetails(Result& result, const std::vector<RoofSource>& roofs, const PeakShare& measured,
                    const std::string& cores) {
  const RoofSource& lowest = roofs[measured.lowest_roof];
  result.Add("measured", fmt::format("{} ({}, {})",
                                     FormatRate(lowest.work / measured.time.count(), lowest.unit),
                                     lowest.kind, cores));
  for (std::size_t i = 0; i < roofs.size(); ++i) {
    const RoofSource& roof = roofs[i];
    result.Add("peak",
               fmt::format("{} ({}{}{}){}", FormatRate(measured.peaks[i], roof.unit),
                           roof.probe->Describe(), roof.is_spec ? "" : ", measured alongside",
                           roof.unit == "B" ? "; bytes read plus bytes written" : "",
                           roofs.size() > 1 && &roof == &lowest ? ", the lower roof" : ""));
    const std::string figure = roof.unit == "B" ? "bytes_per_second" : "flops_per_second";
    result.figures[figure] = roof.work / measured.time.count();
    result.figures["peak_" + figure] = measured.peaks[i];
  }
  result.figures["seconds"] = measured.time.count();
  result.figures["share"] = measured.share.estimate;
  result.figures["share_low"] = measured.share.low;
  result.figures["share_high"] = measured.share.high;
}

void ConcludePeak(Assertion& assertion, const PeakShare& measured, double required,
                  const std::string& peak_name, const Budget& budget) {
  const std::string reached =
      fmt::format("{} of {}", FormatShare(measured.share.estimate), peak_name);
  const std::string brief = fmt::format("{}, needs {}", reached, FormatShare(required));
  if (measured.implausible) {
    assertion.End(Verdict::kFail, fmt::format("reaches {}, which no code can", reached), reached);
    assertion.result.Add("cause", "The declared work is too high, or some was optimised away.");
    assertion.result.Add("fix",
                         "Check Flops(), Bytes() and WorkingSet(), and return the body's result.");
  } else if (measured.decision == Decision::kUnknown) {
    assertion.EndInconclusive(brief, budget);
  } else {
    assertion.End(measured.decision == Decision::kWithin ? Verdict::kPass : Verdict::kFail,
                  fmt::format("reaches {}; {} is required", reached, FormatShare(required)), brief);
  }
}

void JudgePeak(Assertion& assertion, const PeakKind& kind, const Description& description,
               double share) {
  const Settings& settings = assertion.project.settings;
  const double required = (RuleFor(settings, assertion.ForRules()).*kind.share)
                              .value_or(CheckedShare(share, kind.name));
  Result& result = assertion.result;
  result.key = fmt::format("{} @{}", assertion.subject, kind.name);
  if (const int use = ++ThisSession().test.key_uses[result.key]; use > 1) {
    result.key += fmt::format(" #{}", use);
  }

  const Budget budget = assertion.StartBudget();
  Sampler sampler(description, RealClock());
  Profile profile = TakeFirstLook(sampler, budget);
  if (assertion.recording) {
    if (!assertion.ShouldRecord(WorkOf(description))) return;
    return assertion.Record({.work = WorkOf(description),
                             .replayed = false,
                             .seconds = profile.time.count(),
                             .processes = 1,
                             .cores = profile.use.cores},
                            ListLoadedLibraries());
  }
  if (CoresFell(assertion, sampler, profile)) return;

  const int cores =
      std::min(description.threads.value_or(profile.use.cores), ThisMachine().usable_cores);
  const HardwareSpec spec = SpecFor(settings, assertion.ForRules());
  std::vector<RoofSource> sources;
  if (kind.compute) sources.push_back(ComputeRoof(description, cores, spec));
  if (kind.bandwidth) sources.push_back(BandwidthRoof(description, cores, spec));
  std::vector<Roof> roofs;
  roofs.reserve(sources.size());
  for (const RoofSource& source : sources) roofs.push_back({source.work, source.probe.get()});

  const PeakShare measured = MeasurePeakShare(sampler, profile, roofs, required, budget);
  if (measured.rounds == 0) return assertion.EndInconclusive("no time for a sample", budget);
  result.figures["required_share"] = required;
  result.figures["cores"] = cores;
  AddPeakDetails(result, sources, measured, DescribeCores(description, cores));
  ConcludePeak(assertion, measured, required, roofs.size() > 1 ? "its roofline" : "peak", budget);
}

testing::AssertionResult RunPeak(const internal::Site& site, const PeakKind& kind,
                                 const Workload& workload, double share) {
  return RunAssertion(site, kind.name, {&workload.description()}, [&](Assertion& assertion) {
    JudgePeak(assertion, kind, workload.description(), share);
  });
}

}  // namespace

testing::AssertionResult internal::Site::PeakFlops(const char* /*unused*/, const char* /*unused*/,
                                                   const Workload& workload, double share) const {
  return RunPeak(*this, {"EXPECT_PEAK_FLOPS", true, false, &Rule::flops_share}, workload, share);
}

testing::AssertionResult internal::Site::PeakBandwidth(const char* /*unused*/,
                                                       const char* /*unused*/,
                                                       const Workload& workload,
                                                       double share) const {
  return RunPeak(*this, {"EXPECT_PEAK_BANDWIDTH", false, true, &Rule::bandwidth_share}, workload,
                 share);
}

testing::AssertionResult internal::Site::Roofline(const char* /*unused*/, const char* /*unused*/,
                                                  const Workload& workload, double share) const {
  return RunPeak(*this, {"EXPECT_ROOFLINE", true, true, &Rule::roofline_share}, workload, share);
}

}  // namespace peakgate

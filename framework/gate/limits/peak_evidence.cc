#include "gate/limits/peak_verdict.h"

#include <fmt/format.h>
#include <algorithm>
#include "core/system/text.h"
#include "gate/loosened.h"
#include "protocol/requests.h"

namespace peakgate {
namespace {

void AddRoofs(Result& result, const std::vector<RoofSource>& roofs, const PeakShare& measured,
              const PeakTerms& terms) {
  const char* counting =
      terms.crosses_link ? "; a byte counts once" : "; bytes read plus bytes written";
  const RoofSource& lowest = roofs[measured.lowest_roof];
  result.Add("measured", fmt::format("{} ({}, {})",
                                     FormatRate(lowest.work / measured.time.count(), lowest.unit),
                                     lowest.kind, terms.scope));
  for (std::size_t i = 0; i < roofs.size(); ++i) {
    const RoofSource& roof = roofs[i];
    result.Add(
        "peak",
        fmt::format("{} ({}{}{}){}", FormatRate(measured.peaks[i], roof.unit),
                    roof.probe->Describe(), roof.is_spec ? "" : ", measured during this test",
                    roof.unit == "B" ? counting : "",
                    roofs.size() > 1 && &roof == &lowest ? ", the tighter limit" : ""));
    const std::string figure = roof.unit == "B" ? "bytes_per_second" : "flops_per_second";
    result.figures[figure] = roof.work / measured.time.count();
    result.figures["peak_" + figure] = measured.peaks[i];
    (roof.unit == "B" ? result.bandwidth_roof : result.compute_roof) = roof.kind;
  }
}

}  // namespace

double RequiredShare(Assertion& assertion, double declared) {
  if (!assertion.recording) NoteLoosenedShare(assertion, declared);
  return ShareFor(RuleFor(assertion.project.settings, assertion.ForRules()),
                  assertion.result.assertion)
      .value_or(declared);
}

int RecordedCores(const Project& project, const RecordedBaseline& record) {
  const int cores = record.figures.cores;
  return record.fingerprint.id == project.fingerprint.id ? cores : std::min(cores, 2);
}

void EndByPeakShare(Result& result, const std::vector<RoofSource>& roofs, const PeakShare& measured,
                    const PeakTerms& terms, const Budget& budget) {
  AddRoofs(result, roofs, measured, terms);
  result.figures["seconds"] = measured.time.count();
  result.figures["share"] = measured.share.estimate;
  result.figures["share_low"] = measured.share.low;
  result.figures["share_high"] = measured.share.high;
  result.figures["required_share"] = terms.required_share;

  const std::string required = FormatShare(terms.required_share);
  const std::string reached = fmt::format("{} of {}", FormatShare(measured.share.estimate),
                                          roofs.size() > 1 ? "its roofline" : "peak");
  const std::string brief = fmt::format("{}, needs {}", reached, required);
  if (measured.implausible) {
    End(result, Verdict::kFail, fmt::format("reaches {}, which is impossible", reached), reached);
    result.Add("cause", "The declared work is too high, or some was optimised away.");
    result.Add("fix", terms.fix_if_implausible);
  } else if (measured.decision == Decision::kUnknown) {
    EndInconclusive(result, brief, budget);
  } else {
    End(result, measured.decision == Decision::kWithin ? Verdict::kPass : Verdict::kFail,
        fmt::format("reaches {}; {} is required", reached, required), brief);
  }
}

}  // namespace peakgate

#include "gate/causes/find_causes.h"

#include <algorithm>
#include <optional>
#include "core/results/fail_on.h"
#include "diagnosis/rules.h"
#include "gate/causes/attempt.h"
#include "gate/causes/device_causes.h"
#include "gate/causes/side_profile.h"
#include "gate/causes/thread_trials.h"
#include "gate/causes/wasted_threads.h"
#include "gate/finding_lines.h"
#include "protocol/requests.h"
#include "sides/old_side.h"

namespace peakgate {
namespace {

CpuCounters CountersWith(const ProgramState& program) {
  CpuCounters counters = ReadCpuCounters();
  counters.own_seconds += program.cpu_time.count();
  return counters;
}

// What else ran while the assertion measured.
struct Surroundings {
  CpuLoad load;
  std::optional<double> waiting_load;  // unknown where workers did the measuring
};

Surroundings SurroundingsOf(const Assertion& assertion) {
  const Evidence& evidence = assertion.evidence;
  const ProgramState program = assertion.inspect();
  Surroundings surroundings{LoadBetween(evidence.counters, CountersWith(program))};
  if (evidence.waited && program.waited && !FindFigure(assertion.result, "pairs") &&
      surroundings.load.seconds > 0) {
    surroundings.waiting_load =
        std::max((*program.waited - *evidence.waited).count(), 0.0) / surroundings.load.seconds;
  }
  return surroundings;
}

Findings DiagnoseIn(const Surroundings& surroundings, Facts facts) {
  Findings findings = Diagnose(facts);
  // Only this rule may see a workload that was not traced: the others would take it for serial.
  facts.host.load = surroundings.load;
  Facts watched = facts;
  if (surroundings.waiting_load) {
    if (!watched.workload) watched.workload.emplace();
    watched.workload->waiting_load = *surroundings.waiting_load;
  }
  std::erase_if(findings, [](const Finding& one) { return one.id == FindingId::kCpuContended; });
  for (Finding& finding : FindCpuContended(watched)) findings.push_back(std::move(finding));
  return findings;
}

// The workload runs again only in further processes, where it can neither crash nor hang the test.
Findings ExamineCpuWorkload(Assertion& assertion, const Surroundings& surroundings) {
  constexpr Seconds kTraceTime{0.1};
  Result& result = assertion.result;
  Subject& subject = *assertion.subject;
  const Settings& settings = assertion.project.settings;
  const Budget budget = StartBudgetForCauses(settings, Seconds(surroundings.load.seconds));
  const Seconds call(FindFigure(result, "seconds").value_or(0));
  subject.LimitTo([budget] { return budget.Left(); });

  Symbols symbols;
  std::optional<SideProfile> profile;
  if (settings.replay && subject.WhyNoProcesses().empty() && budget.Allows(2 * call)) {
    Attempt(result, "The workload could not be profiled, so the findings cover the whole program",
            [&] { profile = ProfileSide(assertion, subject.Today(), kTraceTime, call, symbols); });
  }
  Facts facts =
      profile ? FactsOfSide(assertion, subject.Today(), *profile) : FactsOfProgram(assertion);
  if (profile) {
    Attempt(result, "A trial run with fewer threads gave no result",
            [&] { RunThreadTrials(subject, call, budget, facts); });
  }
  Findings findings = RelevantToCpu(DiagnoseIn(surroundings, facts));
  const auto on_threads = [](const Finding& finding) {
    return finding.id == FindingId::kOversubscription && finding.severity == Severity::kSerious;
  };
  if (profile && profile->trace && std::none_of(findings.begin(), findings.end(), on_threads)) {
    const Findings wasted =
        FindWastedThreads(*facts.workload, profile->trace->spinning, FindFigure(result, "speedup"));
    findings.insert(findings.end(), wasted.begin(), wasted.end());
  }
  WeighContention(findings, facts);
  return findings;
}

Findings ExamineWorkload(Assertion& assertion, const Surroundings& surroundings) {
  const std::optional<GpuPart>& part = assertion.evidence.gpu_part;
  if (!part || !assertion.gpu) return ExamineCpuWorkload(assertion, surroundings);
  const Facts facts = DeviceFactsOf(assertion);
  Findings findings = DiagnoseIn(surroundings, facts);
  WeighContention(findings, facts);
  return RelevantToGpu(std::move(findings), *part);
}

Findings ExplainOpenVerdict(const Assertion& assertion, const Surroundings& surroundings) {
  const Facts facts = assertion.gpu
                          ? DeviceFactsOf(assertion)
                          : Facts{.host = CollectHostFacts(),
                                  .variables = TuningVariables(assertion.inspect().variables)};
  Findings findings = DiagnoseIn(surroundings, facts);
  WeighContention(findings, facts);
  return RelevantToNoise(std::move(findings));
}

Findings FindingsFor(Assertion& assertion) {
  const Result& result = assertion.result;
  if (assertion.gpu && assertion.gpu->fault) return ExplainDeviceFault(assertion);
  if (assertion.subject == nullptr) return {};
  if (result.verdict == Verdict::kInconclusive) {
    return ExplainOpenVerdict(assertion, SurroundingsOf(assertion));
  }
  // A fault in the test has named itself, and its workload is better not run again.
  const auto is_cause = [](const Detail& detail) { return detail.label == "cause"; };
  if (result.verdict != Verdict::kFail ||
      std::any_of(result.details.begin(), result.details.end(), is_cause)) {
    return {};
  }
  if (assertion.subject->metric().exact || result.assertion == kMetricAtMost)
    return {};  // it has named its functions
  if (!result.baseline) return ExamineWorkload(assertion, SurroundingsOf(assertion));
  const bool rests_on_record = result.baseline->method == NameOf(Method::kStoredNumbers) ||
                               HasFinding(result, FindingId::kMachineDrift);
  if (!rests_on_record) return {};  // the two sides have been set against each other
  return RelevantToRecord(ExamineWorkload(assertion, SurroundingsOf(assertion)),
                          assertion.evidence.changes);
}

}  // namespace

void StartEvidence(Assertion& assertion) {
  if (assertion.recording) return;
  Attempt(assertion.result, "The machine's load could not be read", [&] {
    const ProgramState program = assertion.inspect();
    assertion.evidence.waited = program.waited;
    assertion.evidence.counters = CountersWith(program);
  });
}

void CompleteResult(Assertion& assertion) {
  Result& result = assertion.result;
  const Settings& settings = assertion.project.settings;
  if (result.verdict != Verdict::kPass && result.verdict != Verdict::kImproved) {
    Attempt(result, "The search for causes stopped",
            [&] { AddFindings(result, FindingsFor(assertion)); });
    ShowFindings(result, settings.waivers);
  }
  const bool lacks_device =
      result.verdict == Verdict::kSkipped && assertion.gpu && assertion.gpu->fault;
  ApplyFailOn(result, settings, lacks_device);
}

}  // namespace peakgate

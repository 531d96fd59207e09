#include "gate/assertion.h"

#include <fmt/format.h>
#include <algorithm>
#include "core/system/text.h"
#include "machine/cpu/facts.h"
#include "protocol/conversation.h"
#include "store/project/run_size.h"
#include "subjects/worker_fault.h"

namespace peakgate {
namespace {

void EndWithFault(Result& result, const std::string& cause, const char* brief = "error") {
  End(result, Verdict::kFail, "cannot be judged", brief);
  result.is_fault = true;
  result.Add("cause", cause);
}

void KeepGpuFault(Assertion& assertion, const GpuFault& fault) {
  if (!assertion.gpu) {
    assertion.gpu =
        assertion.device_list == nullptr ? GpuFacts() : assertion.device_list->FactsOfHost();
  }
  assertion.gpu->fault = fault;
}

}  // namespace

Budget Assertion::StartBudget() const {
  return {RealClock(), project.settings.budget, AssertionsInRun(project)};
}

RuleSubject Assertion::ForRules() const {
  return {result.test, KeyOf(result.test, result.workload), project.fingerprint.id,
          HostMachine().cpu_model, devices.empty() ? "" : devices.front()->attributes().name};
}

double Assertion::Tolerance(std::optional<double> declared) const {
  const double usual = ToleranceFor(project.settings, ForRules(), declared);
  if (subject == nullptr || !subject->metric().tolerance) return usual;
  // What a project allows for the noise in its times must not loosen a count.
  const double own = *subject->metric().tolerance;
  return subject->metric().exact ? declared.value_or(own) : std::max(own, usual);
}

bool Assertion::ShouldRecord(const Budget& budget) const {
  if (!recording || recording->calibrates) return false;
  if (!recording->new_only) return true;
  const std::optional<Baseline> baseline = FindRecorded(project, result.key);
  return !baseline || !subject->IsSameWork(baseline->record->figures.work, subject->Work(budget));
}

void OpenProjectFor(Assertion& assertion, const Suite& suite, ProjectCache& projects) {
  assertion.result.suite = suite.name;
  assertion.recording = CurrentRecordingRequest();
  assertion.project = projects.Open(suite);
  assertion.result.fingerprint = assertion.project.fingerprint.id;
  // Recording judges nothing: only a fault ends it in another way.
  if (assertion.recording) assertion.result.verdict = Verdict::kPass;
}

void JudgeGuarded(Assertion& assertion, const std::function<void()>& judge) {
  Result& result = assertion.result;
  try {
    judge();
  } catch (const WorkerFault& fault) {
    const bool is_todays_command =
        !assertion.project.suite.command.empty() && fault.side() == "new";
    EndWithFault(result, is_todays_command
                             ? fmt::format("The command {}.", fault.clause())
                             : fmt::format("While the test was run again for the comparison, {}.",
                                           fault.what()));
    if (!fault.output().empty()) result.Add("output", fault.output());
  } catch (const GpuUnavailable& error) {
    KeepGpuFault(assertion, error.fault());
    End(result, Verdict::kSkipped, fmt::format("cannot run: {}", error.what()), error.what());
  } catch (const GpuError& error) {
    KeepGpuFault(assertion, error.fault());
    EndWithFault(result, fmt::format("{}.", error.what()), "GPU error");
  } catch (const WorkloadError& error) {
    EndWithFault(result, fmt::format("The workload threw {}", error.what()));
    if (assertion.gpu) assertion.gpu->fault = error.gpu_fault();
  } catch (const std::exception& error) {
    EndWithFault(result, error.what());
  }
}

void AddToCapture(const Assertion& assertion, const Variables& variables, Capture& capture) {
  const Result& result = assertion.result;
  capture.suite = result.suite;
  capture.test = result.test;
  capture.reached.insert(result.key);
  capture.has_skip |= result.verdict == Verdict::kSkipped;
  if (!assertion.recorded) return;
  capture.variables = TuningVariables(variables);
  capture.libraries = assertion.recorded->libraries;
  const std::set<fs::path> inputs = assertion.files.Inputs();
  capture.files.insert(inputs.begin(), inputs.end());
  capture.examined.insert(assertion.files.examined.begin(), assertion.files.examined.end());
  capture.code.insert(assertion.files.programs.begin(), assertion.files.programs.end());
  capture.code.insert(assertion.files.libraries.begin(), assertion.files.libraries.end());
  capture.workloads[result.key] = assertion.recorded->figures;
  capture.workloads[result.key].test = result.test;
  if (const std::string& hash = assertion.recorded->figures.inputs; !hash.empty()) {
    capture.inputs[hash] = assertion.recorded->inputs;
  }
  if (assertion.gpu) {
    capture.gpus[result.key] = {assertion.project.fingerprint, DescribeDriver(*assertion.gpu)};
  }
}

void End(Result& result, Verdict verdict, const std::string& predicate, const std::string& brief) {
  result.verdict = verdict;
  result.summary = fmt::format("{} {}.", KeyOf(result.test, result.workload), predicate);
  result.brief = brief;
}

void EndInconclusive(Result& result, const std::string& so_far, const Budget& budget) {
  End(result, Verdict::kInconclusive,
      fmt::format("could not be judged in {}: {}", FormatSeconds(budget.Elapsed().count()), so_far),
      so_far);
  result.Add("fix", "Raise PEAKGATE_BUDGET, leave more margin, or use a quieter machine.");
}

}  // namespace peakgate

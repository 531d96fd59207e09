#include "assertions/assertion.h"

#include <cstdio>

#include "assertions/session.h"
#include "replay/machine_lock.h"
#include "replay/serve.h"
#include "replay/worker.h"
#include "system/text.h"

namespace peakgate {
namespace {

void ActAsWorker(const Assignment& assignment, std::string_view name,
                 std::initializer_list<const Description*> workloads) {
  for (const Description* description : workloads) {
    if (name == kNoRegression &&
        SubjectOf(CurrentTestName(), description->name) == assignment.key) {
      Serve(assignment, *description);
    }
    if (assignment.call_the_rest) CallOnce(*description);
  }
}

void EndWithFault(Assertion& assertion, const std::string& cause) {
  assertion.End(Verdict::kFail, "cannot be judged", "error");
  assertion.result.Add("cause", cause);
}

void JudgeGuarded(Assertion& assertion, const std::function<void()>& judge) {
  try {
    judge();
  } catch (const WorkerFault& fault) {
    EndWithFault(assertion, fmt::format("In replay, {}.", fault.what()));
    if (!fault.output().empty()) assertion.result.Add("output", fault.output());
  } catch (const Error& error) {
    EndWithFault(assertion, error.what());
  } catch (const fs::filesystem_error& error) {
    EndWithFault(assertion, error.what());
  } catch (...) {
    EndWithFault(assertion, fmt::format("The workload threw {}", DescribeCurrentException()));
  }
}

void ApplyFailOn(Assertion& assertion) {
  Result& result = assertion.result;
  const Settings& settings = assertion.project.settings;
  const bool fails =
      (result.verdict == Verdict::kInconclusive &&
       settings.fail_on.contains(FailOn::kInconclusive)) ||
      (result.verdict == Verdict::kNoBaseline && settings.fail_on.contains(FailOn::kNoBaseline)) ||
      (result.verdict == Verdict::kSkipped && settings.strict);
  if (!fails) return;
  result.Add("fails", fmt::format("because {} makes \"{}\" a failure",
                                  settings.strict ? "PEAKGATE_STRICT" : "PEAKGATE_FAIL_ON",
                                  NameOf(result.verdict)));
  result.verdict = Verdict::kFail;
}

}  // namespace

RuleSubject Assertion::ForRules() const {
  return {result.test, subject, project.fingerprint.id, ThisMachine().cpu_model};
}

void Assertion::End(Verdict verdict, const std::string& predicate, const std::string& brief) {
  result.verdict = verdict;
  result.summary = fmt::format("{} {}.", subject, predicate);
  result.brief = brief;
}

void Assertion::EndInconclusive(const std::string& so_far, const Budget& budget) {
  End(Verdict::kInconclusive,
      fmt::format("could not be judged in {}: {}", FormatSeconds(budget.Elapsed().count()), so_far),
      so_far);
  result.Add("fix", "Raise PEAKGATE_BUDGET, leave more margin, or use a quieter machine.");
}

bool Assertion::ShouldRecord(const DeclaredWork& work) const {
  if (!recording) return false;
  if (!recording->new_only) return true;
  const std::optional<Baseline> baseline = FindRecorded(project, result.key);
  return !baseline || baseline->record->figures.work != work;
}

void Assertion::Record(StoredFigures figures, const LoadedLibraries& libraries) const {
  Capture& capture = ThisSession().test.capture;
  capture.suite = result.suite;
  capture.test = figures.test = result.test;
  capture.variables = TuningVariables(ThisSession().start.variables);
  capture.libraries = libraries;
  capture.workloads[result.key] = std::move(figures);
}

void CallOnce(const Description& description) {
  if (description.reset) description.reset(1);
  description.body(1);
}

testing::AssertionResult RunAssertion(const internal::Site& site, const char* name,
                                      std::initializer_list<const Description*> workloads,
                                      const std::function<void(Assertion&)>& judge) {
  if (ThisAssignment()) {
    ActAsWorker(*ThisAssignment(), name, workloads);
    return testing::AssertionSuccess();
  }
  if (CurrentTestName().empty()) {
    return testing::AssertionFailure() << name << " works only inside a test.";
  }
  const Stopwatch stopwatch(RealClock());
  Assertion assertion;
  Result& result = assertion.result;
  result = {.test = CurrentTestName(),
            .workload = (*workloads.begin())->name,
            .assertion = name,
            .file = site.file(),
            .line = site.line()};
  assertion.subject = SubjectOf(result.test, result.workload);
  JudgeGuarded(assertion, [&] {
    result.suite = ThisSuite().name;
    assertion.recording = CurrentRecordingRequest();
    assertion.project = OpenProject(ThisSuite());
    result.fingerprint = assertion.project.fingerprint.id;
    for (const Description* description : workloads) CheckDescription(*description);
    const std::optional<FileLock> lock = LockMachine();
    // Recording judges nothing: only a fault ends it in another way.
    if (assertion.recording) result.verdict = Verdict::kPass;
    judge(assertion);
  });
  ThisSession().in_assertions += stopwatch.Elapsed();
  if (!assertion.recording) {
    ApplyFailOn(assertion);
    result.figures["measuring_seconds"] = stopwatch.Elapsed().count();
    JudgeGuarded(assertion, [&] { Publish(result); });
  }

  if (result.verdict == Verdict::kFail) return testing::AssertionFailure() << MessageOf(result);
  if (assertion.recording) return testing::AssertionSuccess();
  if (!IsJudged(result.verdict)) ThisSession().test.unjudged.push_back(result.summary);
  fmt::print("{}: {}\n", NameOf(result.verdict), MessageOf(result));
  std::fflush(stdout);
  return testing::AssertionSuccess();
}

}  // namespace peakgate

#include "runner/session/judge.h"

#include <fmt/format.h>
#include <algorithm>
#include "causes/device_causes.h"
#include "causes/find_causes.h"
#include "core/results/result_files.h"
#include "core/system/encoding.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "elf/libraries.h"
#include "gate/gpu_use.h"
#include "gate/limits/limits.h"
#include "gate/limits/sweeps.h"
#include "machine/gpu/recording.h"
#include "machine/lock/machine_lock.h"
#include "reports/verdicts/result_of.h"
#include "runner/results/conclusion.h"
#include "sides/todays_program.h"
#include "subjects/gtest/live_subject.h"

namespace peakgate {
namespace {

constexpr std::size_t kMaxNameBytes = 200;

// Each GPU of the workloads once. Nothing when all run on the CPU.
std::optional<std::vector<Gpu>> GpusOf(const std::vector<Description>& workloads) {
  std::optional<std::vector<Gpu>> all;
  for (const Description& workload : workloads) {
    if (!workload.gpus) continue;
    if (workload.gpus->empty()) return workload.gpus;
    if (!all) all.emplace();
    for (const Gpu gpu : *workload.gpus) {
      const auto is_same = [&](Gpu other) { return other.index() == gpu.index(); };
      if (std::none_of(all->begin(), all->end(), is_same)) all->push_back(gpu);
    }
  }
  return all;
}

// Those that PEAKGATE_REQUIRE_GPUS could not use belong in its result, unless one is missing.
void NoteRequiredGpus(Assertion& assertion, const std::vector<int>& indexes) {
  const std::vector<Gpu> gpus(indexes.begin(), indexes.end());
  const auto exists = [&](Gpu gpu) { return assertion.device_list->Find(gpu) != nullptr; };
  if (!gpus.empty() && std::all_of(gpus.begin(), gpus.end(), exists)) BeginGpuUse(assertion, gpus);
}

bool IsOfAllSizes(const AssertionRequest& request) {
  return request.name == kComplexity || request.name == kNoCliff;
}

std::string WorkloadNameOf(const AssertionRequest& request) {
  if (request.workloads.empty()) return "";
  const Description& first = request.workloads.front();
  return IsOfAllSizes(request) ? NameWithoutSize(first) : first.name;
}

// The causes are then sought at the size that is at fault.
void GatherSweep(Assertion& assertion, const AssertionRequest& request,
                 std::vector<RemoteWorkload>& workloads, const Judge::Focus& focus) {
  if (assertion.recording) {
    for (RemoteWorkload& workload : workloads) workload.Sample({});
    return;
  }
  std::vector<LiveWorkload*> live;
  live.reserve(workloads.size());
  for (RemoteWorkload& workload : workloads) live.push_back(&workload);
  const Budget budget = assertion.StartBudget();
  const auto count = [&](std::size_t index) {
    WorkerSubject& subject = focus(index);
    const Stopwatch stopwatch(RealClock());
    const Seconds most = budget.Within(Seconds(0));
    subject.LimitTo([=] { return std::max(most - stopwatch.Elapsed(), Seconds(5)); });
    const std::string why_not = assertion.WhyNoProcesses();
    return why_not.empty() ? subject.CountInstructions() : Counts{.why_not = why_not};
  };
  assertion.evidence.limit =
      request.name == kNoCliff
          ? MeasureCliffs(live, request.limit, budget)
          : MeasureComplexity(live, static_cast<Complexity>(request.limit), count, budget);
  focus(assertion.evidence.limit->sweep->to);
}

// Where the launcher would start the test again, to replay it ahead.
std::optional<fs::path> RestartFileOf(const TestProcess& process) {
  const auto found = process.start_variables.find(kReplayAheadVariable);
  if (found == process.start_variables.end() || found->second == kReplayAheadNow) return {};
  return found->second;
}

std::unique_ptr<WorkerSubject> SubjectOf(const Project& project, const WorkerPlan& plan,
                                         TestProgram& program, RemoteWorkload& workload,
                                         std::optional<Metric> metric) {
  if (!metric) return std::make_unique<LiveSubject>(project, plan, program, workload);
  const Seconds call(workload.Sample({}));  // the test may look at what it computes
  return std::make_unique<MetricSubject>(project, plan, WorkOf(workload.description()), *metric,
                                         call);
}

}  // namespace

void CheckNameAndTolerance(const Description& description) {
  if (description.tolerance) CheckedTolerance(*description.tolerance, "Tolerance()");
  const std::string& name = description.name;
  if (name.size() > kMaxNameBytes || Printable(name) != name || !IsUtf8(name)) {
    throw Error("Name(\"{:.60}\"): a name is at most {} bytes of UTF-8, with no control character",
                IsUtf8(name) ? Printable(name) : "...", kMaxNameBytes);
  }
}

Judge::RunningTest& Judge::ThisTest() {
  const int number = program_->process().test_number;
  if (test_.number != number) test_ = {.number = number};
  return test_;
}

// Of the workload in the store; empty for an assertion that has no record.
std::string Judge::NextKey(const Assertion& assertion, std::optional<Metric> metric) {
  const AssertionName& name = assertion.name;
  std::string key = KeyOf(name.test, name.workload);
  if (name.assertion == kNoRegression) return key;
  if (name.assertion == kMetricNoRegression) return MetricKey(key, metric.value());
  if (name.assertion != kPeakFlops && name.assertion != kPeakBandwidth &&
      name.assertion != kRoofline) {
    return "";
  }
  key += " @" + name.assertion;
  const int use = ++ThisTest().key_uses[key];
  return use == 1 ? key : fmt::format("{} #{}", key, use);
}

bool Judge::TakeFromAhead(Assertion& assertion, Explanation& explanation) {
  const Budget budget = assertion.StartBudget();
  const auto found = replays_ahead_.find(assertion.name.key);
  if (found == replays_ahead_.end() || found->second.work != assertion.subject->Work(budget))
    return false;
  assertion.subject->Observe(budget);  // the test may look at what it computes
  const Assertion& ahead = found->second.assertion;
  const std::optional<Description> workload = assertion.evidence.workload;
  assertion.evidence = ahead.evidence;
  assertion.evidence.workload = workload;
  assertion.recorded = ahead.recorded;
  assertion.files = ahead.files;
  assertion.inputs = ahead.inputs;
  assertion.watch.reset();
  assertion.gpu = ahead.gpu;
  assertion.has_used_gpus = ahead.has_used_gpus;
  const Explanation own = std::exchange(explanation, found->second.explanation);
  explanation.counters = own.counters;
  return true;
}

void Judge::Dispatch(Assertion& assertion, const AssertionRequest& request,
                     std::vector<RemoteWorkload>& workloads, std::size_t index, const Focus& focus,
                     Explanation& explanation) {
  focus(index);
  RemoteWorkload& workload = workloads[index];
  const std::string& name = request.name;
  if (assertion.Explains()) {
    // Several assertions on one workload need one explanation.
    const DeclaredWork work = WorkOf(workload.description());
    const std::string identity =
        fmt::format("{} {} {} {}", workload.description().name, work.flops, work.bytes, work.items);
    if (!request.metric &&
        ThisTest().explained_at.try_emplace(identity, name).first->second == name) {
      assertion.name.workload = workload.description().name;
      if (name == kSpeedup && assertion.name.workload.empty())
        assertion.name.workload = index == 0 ? "fast" : "slow";
      return GatherShare(assertion, workload);
    }
    return static_cast<void>(workload.Sample({}));  // the test may look at what it computes
  }
  if (IsOfAllSizes(request)) return GatherSweep(assertion, request, workloads, focus);
  if (name == kTimeBelow) return GatherTimeBelow(assertion, workload, Seconds(request.limit));
  if (name == kDeviceBusy) return GatherDeviceBusy(assertion, workload, request.limit);
  if (name == kSpeedup) {
    return GatherSpeedup(assertion, workload, workloads.at(1), request.expressions.at(0),
                         request.expressions.at(1), request.limit);
  }
  if (name == kMetricAtMost)
    return GatherMetricLimit(assertion, dynamic_cast<MetricSubject&>(*assertion.subject),
                             request.limit);
  if (name != kNoRegression && !request.metric)
    return GatherPeak(assertion, workload, request.limit);

  if (++ThisTest().key_uses[assertion.name.key] > 1) {
    throw Error(
        "This test already has a workload with {}, so their baselines would be mixed up. Give each "
        "its own Name(\"...\"), also in a loop.",
        assertion.name.workload.empty() ? "no name" : "this name");
  }
  if (const std::string& filter = assertion.project.suite.test_filter;
      !MatchesFilter(assertion.name.test, filter)) {
    throw Error(
        "TEST_FILTER \"{}\" leaves this test out, so it can never be recorded. Rename the test, or "
        "widen the filter.",
        filter);
  }
  if (!TakeFromAhead(assertion, explanation))
    CheckRegression(assertion, workload.description().tolerance, explanation);
}

VerdictAnswer Judge::Rule(const AssertionRequest& request) {
  VerdictAnswer answer = RuleOn(request, IsOfAllSizes(request) ? request.workloads.size() - 1 : 0);
  if (request.name != kSpeedup || answer.failed) return answer;
  const std::optional<RecordingRequest> recording = CurrentRecordingRequest();
  const bool explains = recording && recording->purpose == RecordingRequest::Purpose::kExplain;
  return explains ? RuleOn(request, 1) : answer;
}

// The workload at `index` is the subject, at least at first.
VerdictAnswer Judge::RuleOn(const AssertionRequest& request, std::size_t index) {
  const std::string test = program_->process().test;
  if (test.empty()) return RefuseGpusOutsideTest(request.fault.value());
  const std::optional<fs::path> restart_file = RestartFileOf(program_->process());
  if (restart_file && fs::exists(*restart_file)) return {};  // this run no longer counts
  const Stopwatch stopwatch(RealClock());
  const std::vector<Description>& described = request.workloads;
  Assertion assertion = AssertionIn(*program_, {.test = test,
                                                .workload = WorkloadNameOf(request),
                                                .assertion = request.name,
                                                .file = request.file,
                                                .line = request.line});
  std::optional<FileLock> lock;
  std::vector<RemoteWorkload> workloads;
  std::unique_ptr<WorkerSubject> subject;
  Explanation explanation;
  GatherGuarded(assertion, [&] {
    OpenProjectFor(assertion, program_->suite(), shared_->projects);
    NoteRequiredGpus(assertion, request.required_gpus);
    if (request.fault) Rethrow(*request.fault);
    for (const Description& description : described) CheckNameAndTolerance(description);
    lock = LockMachine();
    if (!assertion.project.suite.libraries.empty()) {
      CheckTodaysLibraries(assertion.project.suite, AllOf(assertion.Inspect().libraries));
    }
    NoteSurroundings(assertion, explanation);
    if (const auto gpus = GpusOf(described)) BeginGpuUse(assertion, *gpus);
    assertion.name.key = NextKey(assertion, request.metric);
    for (const Description& description : described) {
      workloads.emplace_back(
          *program_, static_cast<int>(workloads.size()), description,
          description.gpus ? program_->gpus().Of(*description.gpus) : std::vector<Device*>());
    }
    const Focus focus = [&](std::size_t chosen) -> WorkerSubject& {
      WorkerPlan plan = program_->PlanFor(test, WorkerKeyOf(request, chosen));
      plan.devices = assertion.devices;
      plan.beside_test = true;
      plan.can_replay_ahead = restart_file && !request.metric && !IsOfAllSizes(request);
      if (shared_->fork_servers) plan.fork_servers = &*shared_->fork_servers;
      if (subject) subject->RewriteSharedFiles();
      subject = SubjectOf(assertion.project, plan, *program_, workloads.at(chosen), request.metric);
      assertion.subject = subject.get();
      assertion.test = dynamic_cast<WaitingTest*>(subject.get());
      assertion.evidence.workload = described[chosen];
      assertion.evidence.metric = &subject->metric();
      return *subject;
    };
    try {
      Dispatch(assertion, request, workloads, index, focus, explanation);
      subject->RewriteSharedFiles();
      assertion.evidence.warm_up = workloads.front().profile();
    } catch (const Collision& collision) {
      if (request.metric || IsOfAllSizes(request)) {
        throw Error("It cannot be counted in a second process: {}. Give each process its own.",
                    collision.what());
      }
      if (!restart_file) {
        throw Error(
            "The test cannot run beside a copy of itself: {}. Run it through ctest, which then "
            "compares the versions before the test's set-up.",
            collision.what());
      }
      WriteFileAtomically(*restart_file, collision.what());
    }
  });
  EndGpuUse(assertion);
  if (program_->conversation().channel().closed()) return {};  // the launcher tells how it died
  if (restart_file && fs::exists(*restart_file)) return {};
  assertion.evidence.measuring = stopwatch.Elapsed();
  return Answer(assertion, explanation);
}

VerdictAnswer Judge::Answer(Assertion& assertion, const Explanation& explanation) {
  Result result = Conclude(assertion, explanation);
  VerdictAnswer answer;
  try {
    if (assertion.recording) {
      KeepForCommand(assertion, result);
      AddToCapture(assertion, program_->process().start_variables, ThisTest().capture);
      WriteCapture(assertion.recording->folder, ThisTest().capture);
    } else {
      Keep(result, answer);
      if (assertion.gpu) KeepGpuFacts(program_->suite().build_dir, *assertion.gpu);
    }
  } catch (const std::exception& error) {
    result =
        ResultOfInterruption(assertion.project, assertion.name, {Reason::kError, error.what()});
  }
  answer.failed = result.verdict == Verdict::kFail;
  if (answer.failed || result.assertion == kRequireGpus) {
    answer.message = MessageOf(result);
  } else if (!assertion.recording) {
    answer.message = fmt::format("{}: {}", NameOf(result.verdict), MessageOf(result));
    if (!IsJudged(result.verdict)) answer.why_unjudged = result.summary;
  }
  return answer;
}

// In a global or a suite's set-up, there is no test to write a result for.
VerdictAnswer Judge::RefuseGpusOutsideTest(const Thrown& fault) {
  return {
      .failed = fault.kind != Thrown::Kind::kGpuUnavailable ||
                OpenProject(program_->suite()).settings.fail_on.contains(FailOn::kMissingDevice),
      .message = fmt::format("The tests cannot run: {}.", fault.text)};
}

VerdictAnswer Judge::Rule(const TestEnd& end) {
  VerdictAnswer answer;
  if (CurrentRecordingRequest()) return answer;
  const Suite& suite = program_->suite();
  Assertion assertion = AssertionIn(*program_, {.suite = suite.name,
                                                .test = program_->process().test,
                                                .assertion = kWholeTest,
                                                .file = end.file,
                                                .line = end.line});
  assertion.evidence.interruption = {end.failed ? Reason::kFailedCheck : Reason::kTestSkipped,
                                     end.message};
  const std::vector<Device*> devices = end.failed ? program_->GpusOfTest() : std::vector<Device*>();
  if (!end.failed || !devices.empty()) assertion.project = shared_->projects.Open(suite);
  Explanation explanation;
  if (!devices.empty()) {
    assertion.gpu = program_->gpus().FactsOf(devices);
    assertion.gpu->fault = end.gpu_fault;
    FindDeviceCauses(assertion, explanation);
  }
  const Result result = ResultOf(
      assertion, Decide(assertion.evidence, PolicyOf(assertion.project.settings)), explanation);
  if (!end.failed && result.verdict == Verdict::kFail)
    answer = {.failed = true, .message = MessageOf(result)};
  Keep(result, answer);
  return answer;
}

VerdictAnswer Judge::Rule(const ReplayAheadRequest& request) {
  ReplayAhead(*program_, request, shared_->projects, replays_ahead_);
  return {};
}

void Judge::Keep(Result result, VerdictAnswer& answer) {
  const fs::path& build_dir = program_->suite().build_dir;
  // Once a process, so that under --gtest_repeat a later pass does not erase a failure.
  if (cleared_tests_.insert(result.test).second) ClearResults(build_dir, result.suite, result.test);
  Publish(program_->suite(), result);
  answer.failure_written = result.verdict == Verdict::kFail;
  for (const NamedFigure& figure : ThisTest().figure_namer.Name(result)) {
    answer.properties.push_back({figure.name, figure.value});
  }
}

}  // namespace peakgate

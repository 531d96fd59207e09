// A benchmark of pytest-benchmark or of asv. Its workers speak as a GoogleTest program's do.

#include <algorithm>

#include "core/system/content_hash.h"
#include "core/system/text.h"
#include "observe/profiler/profiler.h"
#include "subjects/command/command_runner.h"
#include "subjects/gtest/memory_room.h"
#include "subjects/gtest/worker_subject.h"
#include "subjects/kind.h"
#include "subjects/loader_log.h"
#include "subjects/python/python_command.h"
#include "subjects/python_bytecode.h"
#include "subjects/suite_command.h"

namespace peakgate {
namespace {

constexpr const char* kNoReport =
    "ended before peakgate's client was through; it must start pytest or Python, and leave "
    "PYTHONPATH to the suite's \"env\"";

// Null where the client has written none.
Json TakeReport(const fs::path& file) {
  const std::optional<std::string> text = TryReadFile(file);
  fs::remove(file);
  return text ? ParseJson(*text, "the report of peakgate's Python client") : Json();
}

class PythonSubject final : public WorkerSubject {
 public:
  PythonSubject(const Project& project, const WorkloadChoice& choice, const Command& today)
      : WorkerSubject(project, {.test = choice.name.test, .key = choice.name.test, .today = today},
                      {}, {}, Schedule::kTurns) {
    set_as_started(today);
    DropDoubtfulBytecode(project.suite);
  }

  // The whole test, with its checks.
  std::uint64_t RunTrial(const Side& side, const Trial& trial) override {
    Assignment assignment = AssignmentOfWorkers();
    assignment.count_cores = true;
    Json task = TaskOf(side);
    task["report"] = scratch_.path() / "report";
    task["calls"] = trial.length == Trial::Length::kWarmUp ? 0 : 100;
    task["seconds"] = trial.length == Trial::Length::kLong ? 0.6 : 0;
    Command command = PythonCommand(project().suite, side, task);
    command.variables[kWorkerVariable] = Encode(assignment);
    fair_start().Prepare(command, trial.tracer);
    const LoaderLog log(command.variables);
    const CommandRun run =
        RunCommand(command, {.side = side.name,
                             .patience = PatienceFor(project().settings, {}, time_left()),
                             .keeps_output = true,
                             .awaits_survivors = false});
    Tried& tried = tried_[DescribeStart(side.command)] = Read(side, run);
    tried.seen.libraries = log.Read();
    CheckSide(side, project().suite, tried.seen.libraries);
    longest_start_ = std::max(longest_start_, run.wall);
    set_up_takes(longest_start_);
    if (IsToday(side)) profile_ = tried.ready.profile;
    return tried.ready.calls;
  }

  Observation Observe(const Budget& /*budget*/) override { return TriedOf(Today()).seen; }

  SoloRuns MeasureAlone(const Side& side, const Budget& budget) override {
    SoloRuns runs = WorkerSubject::MeasureAlone(side, budget);
    runs.best.libraries = TriedOf(side).seen.libraries;
    return runs;
  }

  TracedRun TraceSide(const Side& side, Seconds duration, Seconds call) override {
    // It is called once in each process.
    if (!TriedOf(side).ready.parameter.empty()) return TraceFirstCall(side, duration);
    Assignment assignment = AssignmentOfWorkers();
    assignment.count_cores = true;
    const LoadedLibraries libraries = TriedOf(side).seen.libraries;
    Profiler profiler(libraries);
    const std::unique_ptr<Worker> worker = WorkersOf(side)(assignment);
    const Seconds longest = std::max(4 * duration, 2 * worker->ready().profile.cost);
    worker->CallDuring([&](pid_t process) {
      for (const Stopwatch stopwatch(RealClock());
           profiler.samples() < SamplesIn(duration) && stopwatch.Elapsed() < longest;)
        profiler.Sample(process);
    });
    TracedRun run{ObservationOf(worker->ready())};
    run.seen.libraries = libraries;
    if (const auto busiest = profiler.FindBusiest()) run.seen.program = busiest->program;
    run.trace = profiler.Finish(call > Seconds(0) ? call : worker->ready().profile.time);
    return run;
  }

  TracedRun TraceFirstCall(const Side& side, Seconds duration) override {
    constexpr int kMostProcesses = 6;
    TracedRun run{TriedOf(side).seen};
    const Seconds first_call = run.seen.first_call;
    Profiler profiler(run.seen.libraries);
    Assignment assignment = AssignmentOfWorkers();
    assignment.count = {.metric = Metric::kFirstCallTime};
    for (int i = 0; i < kMostProcesses && i * first_call < duration; ++i) {
      WorkersOf(side)(assignment)->CallDuring([&](pid_t process) {
        for (const Stopwatch stopwatch(RealClock()); stopwatch.Elapsed() < first_call;)
          profiler.Sample(process);
      });
    }
    run.trace = profiler.Finish(first_call);
    return run;
  }

  std::pair<WorkCounts, WorkCounts> CountWork(const Side& /*old_side*/,
                                              const Budget& /*budget*/) override {
    return {};
  }

 private:
  // What a trial run has shown.
  struct Tried {
    Ready ready;
    Observation seen;
  };

  const Profile& profile() const override { return profile_; }

  Schedule ScheduleOfPairs() override {
    return CopiesOfBytesThatFit(TodaysUse().peak_bytes) < 2 ? Schedule::kOneAtATime
                                                            : Schedule::kTurns;
  }

  Json TaskOf(const Side& side) const {
    constexpr Seconds kSampleOfAsv{0.01};
    return {{"scratch", scratch_.path() / HashText(side.command.arguments.front())},
            {"is_slow", profile_.time > kSampleOfAsv}};
  }

  Command CommandOfWorker(const Side& side, const Assignment& assignment) override {
    Command command = PythonCommand(project().suite, side, TaskOf(side));
    // The same in both of a pair, since it orders every set and dictionary of strings.
    command.variables.emplace("PYTHONHASHSEED", std::to_string(assignment.heap_offset + 1));
    return command;
  }

  // A side with other variables is one of an experiment.
  const Tried& TriedOf(const Side& side) {
    if (IsToday(side)) TodaysUse();
    if (!tried_.contains(DescribeStart(side.command)))
      RunTrial(side, {nullptr, Trial::Length::kWarmUp});
    return tried_.at(DescribeStart(side.command));
  }

  // Only today's checks count, and only today's skip is a result.
  Tried Read(const Side& side, const CommandRun& run) const {
    using Kind = WorkerFault::Kind;
    const Json report = TakeReport(scratch_.path() / "report");
    const auto text_of = [&](const char* key) { return report.at(key).get<std::string>(); };
    if (report.is_null()) throw WorkerFault(Kind::kDied, side.name, kNoReport, TailOf(run.output));
    if (report.contains("absent"))
      throw WorkerFault(Kind::kLacksWorkload, side.name, text_of("absent"), "");
    if (report.contains("failure") && (IsToday(side) || !report.contains("ready"))) {
      throw WorkerFault(Kind::kSetUpFailed, side.name, "failed in the benchmark or its set-up",
                        TailOf(text_of("failure")));
    }
    Tried tried;
    if (report.contains("ready")) {
      tried.seen = ObservationOf(tried.ready = Decode<Ready>(text_of("ready")));
    } else if (IsToday(side)) {
      tried.seen.skip = Printable(text_of("skip"));
    } else {
      throw WorkerFault(Kind::kLacksWorkload, side.name, "skips it: " + Printable(text_of("skip")),
                        "");
    }
    tried.seen.run_time = run.wall;
    return tried;
  }

  // Under that name, the tracer takes nothing in it for a file that both sides use.
  TemporaryFolder scratch_{TemporaryFilesFolder(), kBytecodeFolder};
  std::map<std::string, Tried> tried_;  // by how the side is started
  Profile profile_;                     // of today's side
  Seconds longest_start_{};
};

std::set<std::string> ListPythonTests(const Suite& suite, const Command& start) {
  const TemporaryFolder scratch;
  const fs::path file = scratch.path() / "report";
  DropDoubtfulBytecode(suite);
  Command command =
      PythonCommand(suite, {.command = start}, {{"report", file}, {"scratch", scratch.path()}});
  command.variables.erase(kWorkerVariable);
  const Captured run =
      RunCapturedWithin(command, Seconds(600), suite.name + ", asked for its tests,");
  const Json report = TakeReport(file);
  if (report.is_null()) {
    const bool lost_client = (run.output + run.errors).find("peakgate_python") != std::string::npos;
    throw Error("the command of {} {} and listed no tests{}:\n{}", suite.name, Describe(run.status),
                lost_client ? "; give its PYTHONPATH in the suite's \"env\"" : "",
                TailOf(run.output + run.errors));
  }
  if (!report.contains("tests")) {
    throw Error("the tests of {} cannot be listed:\n{}", suite.name,
                TailOf(report.value("failure", "it " + report.value("absent", ""))));
  }
  std::set<std::string> tests;
  for (const std::string name : report.at("tests")) {
    if (MatchesFilter(name, suite.test_filter)) tests.insert(name);
  }
  return tests;
}

std::unique_ptr<Subject> OpenPython(const Project& project, const WorkloadChoice& choice,
                                    const Command& today) {
  return std::make_unique<PythonSubject>(project, choice, today);
}

}  // namespace

constinit const SuiteKind kPytestKind = {
    .name = "pytest", .noun = "pytest suite", .list_tests = ListPythonTests, .open = OpenPython};
constinit const SuiteKind kAsvKind = {
    .name = "asv", .noun = "asv suite", .list_tests = ListPythonTests, .open = OpenPython};

}  // namespace peakgate

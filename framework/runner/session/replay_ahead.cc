#include "runner/session/replay_ahead.h"

#include "core/system/text.h"
#include "gate/gpu_use.h"
#include "gate/regression/regression.h"
#include "machine/lock/machine_lock.h"
#include "runner/results/conclusion.h"

namespace peakgate {
namespace {

// A listing process that fails or skips only finds less. The test itself will say why.
std::vector<ListedWorkload> ListWorkloads(const WorkerPlan& plan, bool all_workloads) {
  const Descriptor list = MakeMemoryFile();
  const Descriptor nothing = MakeMemoryFile();
  const Descriptor output = MakeMemoryFile();
  Command command = WorkerCommand(plan, {.command = plan.today});
  command.variables[kWorkerVariable] =
      Encode(Assignment{.listing_file = list.get(), .lists_all = all_workloads});
  Child(command, {.input = nothing.get(),
                  .output = output.get(),
                  .errors = output.get(),
                  .inherited = list.get(),
                  .own_group = true})
      .Wait();
  std::vector<ListedWorkload> workloads;
  for (const std::string& line : Split(ReadMemoryFile(list), '\n')) {
    workloads.push_back(Decode<ListedWorkload>(line));
  }
  return workloads;
}

void ReplayListed(TestProgram& program, WorkerPlan plan, const ListedWorkload& listed,
                  Schedule schedule, ProjectCache& projects, ReplaysAhead& replays) {
  const Description& description = listed.description;
  plan.key = KeyOf(plan.test, description.name);
  Assertion assertion = AssertionIn(program, {.test = plan.test,
                                              .workload = description.name,
                                              .key = plan.key,
                                              .assertion = kNoRegression});
  Explanation explanation;
  bool replayed = true;  // a fault is a result too
  GatherGuarded(assertion, [&] {
    OpenProjectFor(assertion, program.suite(), projects);
    if (description.gpus) BeginGpuUse(assertion, *description.gpus);
    plan.devices = assertion.devices;
    WorkerSubject subject(assertion.project, plan, WorkOf(description), listed.profile, schedule);
    assertion.subject = &subject;
    replayed = WouldReplay(assertion);
    if (replayed) CheckRegression(assertion, description.tolerance, explanation);
  });
  assertion.subject = nullptr;
  EndGpuUse(assertion);
  if (replayed)
    replays.emplace(
        plan.key, ReplayedAhead{WorkOf(description), std::move(assertion), std::move(explanation)});
}

}  // namespace

Assertion AssertionIn(TestProgram& program, AssertionName name) {
  return {.name = std::move(name),
          .inspect_test = [&program] { return program.Inspect(); },
          .progress = [&program](const std::string& line) { program.Print("peakgate: " + line); },
          .device_list = program.process().gpus ? &program.gpus() : nullptr};
}

void ReplayAhead(TestProgram& program, const ReplayAheadRequest& request, ProjectCache& projects,
                 ReplaysAhead& replays) {
  if (!projects.Open(program.suite()).settings.replay) return;
  const std::optional<FileLock> lock = LockMachine();
  for (const std::string& test : request.tests) {
    WorkerPlan plan = program.PlanFor(test, "");
    const Stopwatch listing(RealClock());
    const std::vector<ListedWorkload> workloads = ListWorkloads(plan, request.all_workloads);
    plan.set_up_time += listing.Elapsed();
    for (const ListedWorkload& listed : workloads) {
      ReplayListed(program, plan, listed,
                   request.all_workloads ? Schedule::kApart : Schedule::kBeforeTheTest, projects,
                   replays);
    }
  }
}

}  // namespace peakgate

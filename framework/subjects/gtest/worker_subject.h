#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>
#include "machine/gpu/device.h"
#include "store/project/project.h"
#include "subjects/gtest/worker_pairs.h"
#include "subjects/subject.h"

namespace peakgate {

// How a GoogleTest program is started again, to reach one workload.
struct WorkerPlan {
  std::string test;
  std::string key;
  Command today;
  std::vector<std::string> given_arguments;  // of the test process; they may differ from EXTRA_ARGS
  int random_seed = 0;
  Seconds set_up_time{};
  std::vector<Device*> devices;            // whose watch must know when a worker loads them
  std::vector<std::string> earlier_tests;  // that the test process has run
  bool beside_test = false;                // the test process is waiting with its set-up in place
  bool can_replay_ahead = false;           // it can be started again, to replay before its set-up
  ForkServers* fork_servers = nullptr;     // where many tests are run by one tool
};

// The side's program, to run the plan's test, alone or after these.
Command WorkerCommand(const WorkerPlan& plan, const Side& side,
                      const std::vector<std::string>& earlier_tests = {});

// A workload of a GoogleTest program that only workers run. What a warm-up would show is given.
class WorkerSubject : public Subject {
 public:
  // The project must outlive it.
  WorkerSubject(const Project& project, WorkerPlan plan, DeclaredWork work, Profile profile,
                Schedule schedule, const MetricDescriptor& metric = kTimeMetric);

  std::uint64_t RunTrial(const Side& side, const Trial& trial) override;
  Observation Observe(const Budget& budget) override;
  DeclaredWork Work(const Budget& /*budget*/) override { return work_; }
  Observation MeasureLike(const StoredFigures& stored, double good_enough,
                          const Budget& budget) override;
  std::unique_ptr<PairSource> StartPairs(const Side& old_side, const Side& new_side,
                                         const PairOptions& options) override;
  SoloRuns MeasureAlone(const Side& side, const Budget& budget) override;
  TracedRun TraceSide(const Side& side, Seconds duration, Seconds call) override;
  TracedRun TraceFirstCall(const Side& side, Seconds duration) override;
  void Step(Stepper& stepper) override;
  std::pair<WorkCounts, WorkCounts> CountWork(const Side& old_side, const Budget& budget) override;

  // Of a call of today's side, with a share for each repeat of a string instruction, where those
  // can be told.
  Counts CountInstructions();

  // For the rest of the test, where workers have overwritten the files of its set-up.
  void RewriteSharedFiles();

  // Once the CPU's counter has failed, all counts of instructions are Valgrind's.
  bool Simulates() const { return !why_no_counter_.empty(); }

 protected:
  // One fresh worker that has followed a CountOrder.
  struct Counted {
    Observation seen;  // without an amount
    Counts counts;
    std::optional<Trace> trace;
    double repeats = 0;  // of string instructions, in a call
  };

  // Where the metric cannot be counted, `counts.why_not` says why. `may_simulate` allows Valgrind.
  Counted Count(Side side, CountOrder order, bool may_simulate = true);
  void MakeAlike(Side& a, Side& b) { fair_start_.MakeAlike(a, b); }
  // From now on, runs more of what the test ran before the workload. False when there is no more.
  bool RunMoreOfTheTest();
  const Project& project() const { return *project_; }
  FairStart& fair_start() { return fair_start_; }
  void set_up_takes(Seconds time) { plan_.set_up_time = time; }
  Assignment AssignmentOfWorkers() const;
  StartWorker WorkersOf(const Side& side);

 private:
  virtual Command CommandOfWorker(const Side& side, const Assignment& assignment);
  Counted CountOnce(const Side& side, const CountOrder& order);
  Counted CountHeapUse(Side side, const CountOrder& order);
  Counted CountUnderValgrind(Side side, const CountOrder& order);

  virtual const Profile& profile() const { return profile_; }
  virtual Schedule ScheduleOfPairs() { return schedule_; }

  // Has the next worker of each side copied from that slot's server, if all of them can be.
  void ShareStarts(const std::vector<Side>& sides, std::size_t slot);
  void PreparePair(const Side& old_side, const Side& new_side, const NextPair& pair);
  std::unique_ptr<StartingWorker> Launch(const Side& side, Assignment assignment);
  std::unique_ptr<Worker> Start(const Side& side, const Assignment& assignment);
  std::unique_ptr<Worker> StartOnce(const Side& side, const Assignment& assignment);

  const Project* project_;
  WorkerPlan plan_;
  DeclaredWork work_;
  Profile profile_;
  Schedule schedule_;
  FairStart fair_start_;
  std::optional<Trial> trial_;  // that is under way
  std::string why_apart_;       // of the sides of the latest pairs
  std::map<std::string, std::shared_ptr<ForkServer>> next_servers_;  // by side
  std::map<std::string, std::unique_ptr<StartingWorker>>
      launched_;                       // by side, ahead of their Start
  std::vector<std::string> launcher_;  // that workers are started through for now
  std::string why_no_counter_;         // of instructions; empty until one has failed
  // What each program has loaded when it counted instructions without Valgrind.
  std::map<std::string, LoadedLibraries> natively_run_;
  std::optional<TemporaryFolder> copies_;  // for Valgrind
  bool may_overlap_starts_ = true;
  bool calls_the_rest_ = false;
  bool runs_earlier_tests_ = false;
  bool has_started_ = false;
};

}  // namespace peakgate

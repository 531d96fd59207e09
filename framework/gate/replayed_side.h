#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <string>

#include "sides/tree/fixtures.h"
#include "sides/tree/loans.h"
#include "sides/tree/todays_files.h"
#include "sides/tree/todays_packages.h"
#include "sides/tree/tree_lease.h"
#include "store/project/project.h"
#include "subjects/subject.h"

namespace peakgate {

// An old program, for the time of one comparison. Its trial run has shown that it is all old and
// leaves the user's files alone; it has been lent what it lacks, and its fixtures are up.
// Afterwards its processes are gone, and its tree is as it was built.
class ReplayedSide {
 public:
  struct Request {
    std::string name = "old";
    Command start;  // today's working folder, and the variables before they are moved into the tree
    bool today_has_workload = true;
    Progress progress;
    std::optional<WorkloadName> workload;  // where it is not today's
    std::set<fs::path> todays_inputs;      // see ChangedInputs
    std::set<fs::path> todays_packages;    // see EnvironmentsThatDiffer
  };

  // The first three must outlive it. Throws WorkerFault, Collision, and NotAllOld.
  ReplayedSide(const Project& project, Subject& subject, const OldProgram& program,
               Request request);

  const Side& side() const { return side_; }

  // After WaitingTest::ReplayMore.
  void RepeatTrial();

 private:
  // Runs the clean-up when it goes.
  struct RunningFixtures {
    RunningFixtures(const OldProgram& program, const Variables& variables)
        : fixtures(program, variables) {}
    RunningFixtures(const RunningFixtures&) = delete;
    RunningFixtures& operator=(const RunningFixtures&) = delete;
    ~RunningFixtures();

    Fixtures fixtures;
    bool cleans_up = true;
  };

  struct TrialRun {
    FileUse use;       // of the workload
    FileUse set_up;    // of the fixtures, up to the start of the workload
    FileUse fixtures;  // of them, to the end
    std::uint64_t calls = 0;
    std::optional<std::string> failed_set_up;  // ctest's output
    std::exception_ptr fault;
  };

  Guard MakeGuard() const;
  TrialRun RunTraced(Trial::Length length);
  TrialRun RunUntraced();
  TrialRun RunOnceForAllRows(Trial::Length length, int attempt);
  // Changes what the next run gets. False where this one had all that it can get.
  bool Provide(const TrialRun& run);
  void StartOver();
  void StartFixtures(const TrialRun& run);

  const Project* project_;
  Subject* subject_;
  const OldProgram* program_;
  bool today_has_workload_;
  std::set<fs::path> todays_inputs_;
  FileUse todays_use_;
  bool is_traced_;
  TodaysFiles todays_files_;
  TreeLease lease_;
  std::set<fs::path> todays_environments_;
  std::optional<TodaysPackages> todays_packages_;
  Side side_;
  Loans loans_;
  bool has_built_everything_ = false;
  std::optional<RunningFixtures> fixtures_;
};

}  // namespace peakgate

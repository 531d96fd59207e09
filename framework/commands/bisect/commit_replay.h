#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "commands/bisect/culprit.h"
#include "commands/bisect/gate_run.h"
#include "core/system/error.h"
#include "gate/compare.h"
#include "sides/rebuild/tree_edits.h"

namespace peakgate::bisect {

// In place of a commit: today's build, with whatever is not committed.
inline constexpr const char* kWorkTree = "work tree";

// What the gate makes of a comparison with the side that is called `label`.
Step StepOf(Assertion& assertion, const Comparison& comparison, const std::string& label);

// Rebuilds two commits in the cache and replays one workload of theirs in turns. Both get today's
// compiler, libraries and variables, so that only what is committed can differ.
class CommitReplay {
 public:
  // `workload` is the gate's result. Without a tolerance, it has the one of that.
  CommitReplay(const Project& project, const GateRun& gate, const Result& workload,
               std::optional<double> tolerance, Progress progress);

  // A commit that does not build, or dies, gives an unknown speed.
  Step Compare(const std::string& earlier, const std::string& later);
  // The same to a `precision`, with no verdict: the speed stays unknown.
  Step Measure(const std::string& earlier, const std::string& later, double precision);
  // The work tree against a commit with edits, on the terms of the two above.
  Step CompareEdited(const std::string& commit, const TreeEdits& edits, double tolerance,
                     std::optional<double> precision);
  // Has that commit's side ready while `use` runs. Throws Error where it cannot be built or run.
  void WithEdited(const std::string& commit, const TreeEdits& edits,
                  const std::function<void(Assertion&, const Side&)>& use);

  // From now on each commit gets today's test, unless it cannot build or run that.
  void PreferTodaysTest() { prefers_todays_test_ = true; }
  // The same for a commit that will be edited, whose names may be the old or the new ones. So it
  // gets the files as they are, if it runs with those.
  void ShareTestFiles(const std::string& commit);
  // A lighter test, input or build can make up for slower code, which the gate still fails. Each
  // call gives all commits one more of those that differ from `commit`, and says so. False at the
  // end.
  bool ShareMoreOfTodays(const std::string& commit);
  // Of the files that all commits now get.
  std::set<std::string> SharedNames(const std::string& commit) const;

  const MetricDescriptor& metric() const { return subject_->metric(); }
  double tolerance() const { return assertion_.evidence.tolerance; }
  int commits_built() const { return static_cast<int>(built_.size()); }

 private:
  // A commit's program, while it is compared.
  struct Replayed {
    OldSide old;
    std::optional<ReadySide> side;
  };

  // Where a commit lacks the workload, or has it with other work, it gets today's test.
  Step Replay(const std::string& earlier, const std::string& later, std::optional<double> precision,
              const TreeEdits& edits = {});
  void ReopenSubject();
  // False where it has today's test already.
  bool TurnToTodaysTest(const std::string& commit);
  // False where it was not given today's by preference.
  bool TurnBackToOwnTest(const std::string& commit, const Error& why);
  void Prepare(const std::string& commit, const TreeEdits& edits, Replayed& replayed);

  Assertion assertion_;
  std::function<std::unique_ptr<Subject>()> open_subject_;
  std::unique_ptr<Subject> subject_;
  std::set<std::string> built_;
  std::set<std::string> with_todays_test_;
  bool prefers_todays_test_ = false;
  std::set<std::string> with_own_test_;  // in spite of that
  TreeEdits shared_;
};

}  // namespace peakgate::bisect

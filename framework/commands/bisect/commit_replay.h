#pragma once

#include <optional>
#include <set>
#include <string>

#include <functional>
#include <memory>
#include "commands/bisect/culprit.h"
#include "commands/bisect/gate_run.h"
#include "gate/replayed_side.h"
#include "store/project/project.h"
#include "subjects/subject.h"

namespace peakgate::bisect {

// In place of a commit: today's build, with whatever is not committed.
inline constexpr const char* kWorkTree = "work tree";

// Rebuilds two commits in the cache and replays one workload of theirs in turns. Both get today's
// compiler, libraries and variables, so that only what is committed can differ.
class CommitReplay {
 public:
  // All must outlive this object.
  CommitReplay(const Project& project, const GateRun& gate, const Result& workload,
               Progress progress);

  // A commit that does not build, or dies, gives an unknown speed.
  Step Compare(const std::string& earlier, const std::string& later);

  // The same to a `precision`, with no verdict: the speed stays unknown.
  Step Measure(const std::string& earlier, const std::string& later, double precision);

  const MetricDescriptor& metric() const { return subject_->metric(); }
  double tolerance() const { return tolerance_; }
  int commits_built() const { return static_cast<int>(built_.size()); }

 private:
  using Method = std::function<Step(const Side& old_side, const Side& new_side)>;

  // Where a commit lacks the workload, or has it with other work, it gets today's test.
  Step Replay(const std::string& earlier, const std::string& later, const Method& method);
  // False where it has today's test already.
  bool TurnToGraft(const std::string& commit);
  PairOptions Options() const;
  Step StepOf(const Comparison& comparison, const Side& old_side, const Budget& budget) const;
  // A commit's program, while it is compared.
  struct Replayed {
    std::optional<OldProgram> program;
    std::optional<ReplayedSide> side;
  };
  // `replayed` is filled for a commit, and must outlive the side.
  Side Prepare(const std::string& commit, Replayed& replayed);

  const Project* project_;
  const GateRun* gate_;
  const Result* workload_;
  Progress progress_;
  double tolerance_ = 0;
  std::unique_ptr<Subject> subject_;
  std::set<std::string> built_;
  std::set<std::string> grafted_;
};

}  // namespace peakgate::bisect

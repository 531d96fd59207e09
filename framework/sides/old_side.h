#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sides/rebuild/rebuild.h"
#include "sides/tree/old_program.h"
#include "store/project/project.h"

namespace peakgate {

enum class Method { kSnapshot, kRebuild, kStoredNumbers, kUnchanged };

const char* NameOf(Method method);  // "snapshot", "rebuild", "stored", "unchanged"

// Why an old side gives no comparison.
enum class Obstacle {
  kNone,
  kSwitchedOff,  // by PEAKGATE_REPLAY
  kOtherBuild,   // Debug against Release
  kNoProject,    // nothing tells how to build it
  kNoCommit,
  kNoSuite,
  kBuildFailed,
  kNoProcesses,  // the machine has no room for them
  kNoWorkload,
  kFailed,  // when it was run
};

enum class TestVersion { kOwn, kTodays, kTodaysWithHelpers };

// Which build of a commit is wanted.
struct OldBuild {
  TestVersion test = TestVersion::kOwn;
  OptionValues options;
  TreeEdits edits;              // only for RebuildCommit
  std::string why_no_snapshot;  // a clause, where only a rebuild will do
};

// How a baseline can be brought back.
struct OldSide {
  Method method = Method::kStoredNumbers;
  std::optional<OldProgram> program;  // for a snapshot or a rebuild
  std::optional<Suite> rebuilt;       // as the commit configures it
  Obstacle obstacle = Obstacle::kNone;
  std::string error;        // of the obstacle
  std::string first_error;  // in the log of its build
  std::vector<std::string> gone_suites;
  std::optional<std::set<std::string>> own_sources;

  // Clauses.
  std::string why_no_snapshot;  // where the record has one
  std::string snapshot_damage;
  std::string build_change;  // the project itself has made its build one of another kind
};

// A clause on why no snapshot of the suite can be run here, whatever it holds; empty if one can.
std::string WhyNoSnapshot(const Suite& suite);

// Whether the commit can be read. One that the clone lacks is fetched into the cache.
bool ObtainCommit(const Project& project, const std::string& commit, const Progress& progress);

// The recorded commit in the place of its stand-in, where they differ and it can be had.
Baseline WithRecordedCommit(const Project& project, Baseline baseline, const Progress& progress);

// The snapshot, or else a rebuild.
OldSide ChooseOldSide(const Project& project, const Baseline& baseline, const Progress& progress,
                      const OldBuild& build = {});

// The same for one of many commits, which is never remembered. A full cache may drop it once
// another has a `run_id` of its own.
OldSide RebuildCommit(const Project& project, const std::string& commit, const OldBuild& build,
                      const std::string& run_id, const Progress& progress);

// What a workload that no record has is compared with: the nearest baseline of any other.
std::optional<Baseline> BaselineOfNewWorkload(const Project& project);

// A cheap guess at whether ChooseOldSide will turn to a rebuild.
bool MayNeedRebuild(const Project& project, const Baseline& baseline);

}  // namespace peakgate

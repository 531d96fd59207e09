#pragma once

#include <optional>
#include <string>
#include <vector>

#include "protocol/requests.h"
#include "sides/tree/old_program.h"
#include "store/project/project.h"
#include "store/records/lookup.h"

namespace peakgate {

enum class Method { kSnapshot, kRebuild, kStoredNumbers, kUnchanged };

const char* NameOf(Method method);  // "snapshot", "rebuild", "stored", "unchanged"

// How a baseline can be brought back.
struct OldSide {
  Method method = Method::kStoredNumbers;
  std::optional<OldProgram> program;         // for a snapshot or a rebuild
  std::string why_no_snapshot;               // a sentence, where the record has one
  std::string why_stored;                    // a clause
  std::string why_not_comparable;            // a clause; when set, the rest does not count
  std::optional<Variables> declared_tuning;  // in a rebuilt commit's ENVIRONMENT property
  bool rebuild_failed = false;
  bool lacks_suite = false;
  bool has_todays_test = false;  // today's suite, built against the baseline's code
  std::vector<std::string> todays_files;
  std::vector<std::string> warnings;
};

// A clause on why no snapshot of the suite can be run here, whatever it holds; empty if one can.
std::string WhyNoSnapshot(const Suite& suite);

// The snapshot, or else a rebuild, or else stored numbers. `snapshot_fault` is a clause on why the
// snapshot has proved to be of no use, if it has.
OldSide ChooseOldSide(const Project& project, const Baseline& baseline, const Progress& progress,
                      const std::string& snapshot_fault = "");

// Today's suite, built against the commit's code. Without a program, `why_stored` says why.
OldSide GraftOldSide(const Project& project, const Baseline& baseline, const Progress& progress);

// What a workload that no record has is compared with: the nearest record's commit, without the
// record.
std::optional<Baseline> BaselineOfNewWorkload(const Project& project);

// A cheap guess at whether ChooseOldSide will turn to a rebuild.
bool MayNeedRebuild(const Project& project, const Baseline& baseline);

}  // namespace peakgate

#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/system/files.h"
#include "store/git/repository.h"
#include "store/records/record.h"

namespace peakgate {

// The record behind a baseline.
struct RecordedBaseline {
  fs::path file;
  std::string commit;  // as recorded; it may have been squashed away since
  Fingerprint fingerprint;
  std::string time;
  std::string reason;
  Environment environment;
  std::string snapshot;
  StoredFigures figures;
  std::optional<InputList> inputs;  // that `figures.inputs` is the hash of
};

// Two branches have each accepted a change, so no recorded commit has both.
struct ConcurrentRecord {
  std::string commit;  // of the other record
  double ratio = 1;    // what the baseline's record accepted beyond that one
};

struct Baseline {
  std::string commit;           // the one to name, and to rebuild
  std::optional<int> distance;  // commits from HEAD; unknown beyond the cut of a shallow clone
  // Absent only for a base revision that has no record of the workload.
  std::optional<RecordedBaseline> record;
  bool accepted_since_base = false;      // recorded after the merge base, so it outranks the base
  std::optional<double> accepted_ratio;  // what the records since the merge base accepted
  bool is_ratio_to_base = false;         // and not to a record that the base has gained on
  std::set<std::string> changes_since_base;  // the commits of those records
  std::string base;                          // the merge base, under a base revision
  // The commit that added the record, where the recorded one was squashed or rebased away; or the
  // first that also has a concurrent record's change.
  std::string stand_in;
  bool sources_differ = false;  // between those two
  std::optional<ConcurrentRecord> concurrent;
  // The record was made against a base that this history lacks, as after a cherry-pick.
  bool is_from_other_line = false;
  std::set<std::string> changes_elsewhere;  // earlier changes whose records the store lacks
  // A slowdown that another branch's record accepted, where a shallow clone hides how they met.
  std::optional<AcceptedChange> unjoined;

  // No recorded commit has this branch's code, so only the stand-in will do.
  bool NeedsStandIn() const { return concurrent || is_from_other_line; }
  // Its commit holds other code than was recorded.
  bool IsOtherCode() const { return sources_differ && commit == stand_in; }
  bool IsBase() const { return commit == base && !accepted_since_base; }
};

struct BaselineQuery {
  fs::path store;
  fs::path cache;  // for an index, if one is needed; may be unwritable
  std::string suite;
  std::string fingerprint_id;       // preferred among the records of one commit
  std::optional<std::string> base;  // a revision; its merge base with HEAD is used
  std::string start;                // the commit to look back from, if not HEAD
  bool with_removed = false;        // otherwise a workload whose removal was recorded has none
};

struct Lookup {
  std::optional<Baseline> baseline;
  std::string why_none;  // a clause: "the repository has no commit"
};

// `repository` may be null. Throws Error for a base that does not resolve, and for a damaged record
// that could have been the baseline.
Lookup FindBaseline(const Repository* repository, const BaselineQuery& query,
                    const std::string& key);

// The baseline of every key that some usable record of the suite holds. With a base, the entry
// under the empty key is the baseline of all other workloads. Throws Error for a damaged record
// that could have been the baseline of one of those keys, or when it leaves no baseline at all.
std::map<std::string, Baseline> FindAllBaselines(const Repository* repository,
                                                 const BaselineQuery& query);

}  // namespace peakgate

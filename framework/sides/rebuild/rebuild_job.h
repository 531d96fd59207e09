#pragma once

#include <memory>
#include <optional>
#include <string>

#include "sides/cache/fields.h"
#include "sides/rebuild/builder.h"
#include "sides/rebuild/rebuild_entry.h"

// The steps of a rebuild, and what its entry remembers of them. Each throws Error.
namespace peakgate {

// The entry's state file holds
//   configured, everything, target NAME   for each step that is done
//   building                              while one runs
//   needs PATH                            for each file that a step took from elsewhere
//   borrows                               the entry whose package environments it links to
//   secret NAME                           for each that its files refer to
//   only for                              the run after which it is unknown what the steps needed
//   checked for                           the last run that found all of that unchanged
// and of a tree with edits
//   edits                                 the hash of those that it has
//   read NAME                             for each edited file that a step has read
//   stale NAME                            for each of those that has changed since
//   unconfigured                          until it has been configured for them
struct RebuildJob {
  const RebuildRequest& request;
  std::unique_ptr<Builder> builder;
  RebuildEntry entry;
  Checkout today;
  Checkout old;
  BuildSecrets secrets;
  Fields state;
  bool worked = false;

  void Save() const { WriteFields(entry.folder / "state", state); }
  std::string Commit() const { return request.commit.substr(0, 10); }
  std::string TargetField() const { return "target " + builder->Target(); }
  std::optional<Suite> FindSuite() const { return builder->FindSuite(old, secrets); }
  void Say(const std::string& line) const {
    if (request.progress) request.progress(line);
  }
};

// Forgets the steps that would not give the same today, or were cut short.
void ForgetUnlessSound(RebuildJob& job);
void ExportAndConfigure(RebuildJob& job);
// Brings a tree that has other edits to today's, or else has it made afresh.
void UpdateEdits(RebuildJob& job);
void BuildTarget(RebuildJob& job, bool failed_before);
void BuildTheRest(RebuildJob& job);

}  // namespace peakgate

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "assertions/assertion.h"
#include "replay/protocol.h"

// Replay on a GPU in exclusive-process mode.
//
// Such a GPU admits one process. A test's set-up makes a context, and to give that up would destroy
// the test's buffers. So its replays come before any test starts: a scout process runs the test and
// lists its workloads, this process replays them with one worker at a time and no context of its
// own, and each assertion then takes the result that is waiting for it.
namespace peakgate {

// Does nothing unless a visible GPU is in exclusive-process mode.
void ReplayAhead(const std::vector<std::string>& tests);

// In the scout: lists the workload.
void ReportSighting(const Assignment& assignment, const Description& description);

struct ReplayedAhead {
  DeclaredWork work;
  Assertion assertion;    // as it ended
  StoredFigures figures;  // under `peakgate record`
  LoadedLibraries libraries;
};

// Null when the workload was not replayed ahead.
const ReplayedAhead* FindReplayedAhead(const std::string& key, const DeclaredWork& work);

}  // namespace peakgate

#pragma once

#include <map>
#include <string>
#include <vector>
#include "causes/explanation.h"
#include "gate/assertion.h"
#include "subjects/gtest/test_program.h"

// Replay for a set-up that only one process can hold: a port, a lock, a file at a fixed path, or a
// GPU in exclusive-process mode.
//
// The test process cannot give those up in the middle of a test. So its replays come before any
// test starts: a separate process runs the test and lists its workloads, the tool replays them with
// one worker at a time, and each assertion then takes the result that is waiting for it.
namespace peakgate {

struct ReplayedAhead {
  DeclaredWork work;
  Assertion assertion;  // as it ended
  Explanation explanation;
};

// By key. Only the workloads that had something to replay or to record are there.
using ReplaysAhead = std::map<std::string, ReplayedAhead>;

void ReplayAhead(TestProgram& program, const ReplayAheadRequest& request, ProjectCache& projects,
                 ReplaysAhead& replays);

// An assertion of that program, with nothing opened yet.
Assertion AssertionIn(TestProgram& program, AssertionName name);

}  // namespace peakgate

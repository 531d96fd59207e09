#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>
#include "reports/measurements.h"
#include "runner/session/replay_ahead.h"
#include "runner/session/shared_by_tests.h"
#include "subjects/gtest/test_program.h"
#include "subjects/gtest/worker_subject.h"

namespace peakgate {

// Throws Error, naming the option. The test program has checked the others.
void CheckNameAndTolerance(const Description& description);

// Takes a test program's assertions to the gate, and writes their results.
class Judge {
 public:
  // Makes one of a request's workloads the subject of its assertion.
  using Focus = std::function<WorkerSubject&(std::size_t)>;

  Judge(TestProgram& program, SharedByTests& shared) : program_(&program), shared_(&shared) {}

  VerdictAnswer Rule(const AssertionRequest& request);
  VerdictAnswer Rule(const TestEnd& end);
  VerdictAnswer Rule(const ReplayAheadRequest& request);

 private:
  // What the assertions of the running test share.
  struct RunningTest {
    int number = 0;
    std::map<std::string, int> key_uses;
    std::map<std::string, std::string> explained_at;  // the assertion, by workload
    Capture capture;
    FigureNamer figure_namer;
  };

  VerdictAnswer RuleOn(const AssertionRequest& request, std::size_t index);
  RunningTest& ThisTest();
  std::string NextKey(const Assertion& assertion, std::optional<Metric> metric);
  void Dispatch(Assertion& assertion, const AssertionRequest& request,
                std::vector<RemoteWorkload>& workloads, std::size_t index, const Focus& focus,
                Explanation& explanation);
  bool TakeFromAhead(Assertion& assertion, Explanation& explanation);
  VerdictAnswer RefuseGpusOutsideTest(const Thrown& fault);
  VerdictAnswer Answer(Assertion& assertion, const Explanation& explanation);
  void Keep(Result result, VerdictAnswer& answer);

  TestProgram* program_;
  SharedByTests* shared_;
  RunningTest test_;

  std::set<std::string> cleared_tests_;
  ReplaysAhead replays_ahead_;
};

}  // namespace peakgate

#pragma once

#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/results/result.h"
#include "reports/timeline.h"

// What every format of the report says, apart from how it looks.
namespace peakgate {

struct ReportInput {
  std::vector<Result> results;
  std::vector<std::string> gone;          // workloads that only a baseline still has
  std::set<std::string> advisory_suites;  // their failures are findings about the host
  std::vector<std::string> stale;         // results of another build, which count for nothing
  std::vector<std::string> missing;       // tests that have no result, as after a lost shard
  std::vector<Timeline> timelines;
};

// Whether a result outside the advisory suites failed.
bool HasFailure(const ReportInput& input);

// The verdict's name, or "finding" for a failure in an advisory suite.
std::string ShownVerdict(const ReportInput& input, const Result& result);

using ResultList = std::vector<const Result*>;

// Why a green run may mean less than it seems. Every format shows these first.
struct Notice {
  std::string id;  // "not_replayed"
  std::string title;
  std::vector<std::string> entries;
};

// It points into its input.
struct Digest {
  std::string verdict;  // "FAILED", "PASSED" or "NOTHING WAS JUDGED"
  std::map<std::string, int> counts;
  std::size_t missing = 0;
  std::int64_t accepted_slowdowns = 0;
  // Both start with the worst of each cause; the rest follows from worse to better.
  ResultList failures;  // one for each cause that several share
  ResultList findings;
  ResultList of_shared_cause;  // the other failures with those causes
  ResultList unjudged;
  ResultList improved;
  ResultList passes;
  ResultList drifted;
  ResultList accepted;
  ResultList added;
  // One cause, such as a missing driver, often stops many tests. Each has one message here.
  std::vector<std::string> why_not_judged;

  std::list<Result> annotated;  // copies that `failures` points to, which name those others
  std::vector<Notice> notices;  // none is empty

  // What the verdict leaves unsaid: "2 tests with no result", "1 slowdown accepted".
  std::vector<std::string> Caveats() const;
  std::string Headline() const;  // "FAILED: 1 fail, 12 pass"
};

Digest DigestOf(const ReportInput& input);

// "suite: Test [workload]"
std::string FullNameOf(const Result& result);
// "NO_REGRESSION"
std::string ShortAssertionOf(const Result& result);
// "15% of peak, needs 80% [narrow-isa]"
std::string BriefWithFinding(const Result& result);
// The message, with the assertion's file and line.
std::string LocatedMessageOf(const Result& result);
// "at 0123456789, time +25.0% against the baseline before: checks its input"
std::string DescribeAcceptance(const Result& result);

}  // namespace peakgate

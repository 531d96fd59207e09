#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/results/call_tree.h"
#include "core/results/figures.h"
#include "protocol/workload.h"

namespace peakgate {

enum class Verdict { kPass, kFail, kImproved, kInconclusive, kNoBaseline, kSkipped };

const char* NameOf(Verdict verdict);  // "no-baseline"
std::optional<Verdict> VerdictNamed(std::string_view name);
bool IsJudged(Verdict verdict);

// The assertion of a result that stands for a whole test: it was skipped, or failed in another way.
inline constexpr const char* kWholeTest = "TEST";
// That of a result that stands for a workload that the baseline has, and today's build has not.
inline constexpr const char* kGoneWorkload = "GONE";

struct Detail {
  std::string label;  // "measured", "cause", "fix"
  std::string text;

  bool operator==(const Detail&) const = default;
};

struct ResultBaseline {
  std::string commit;
  std::optional<int> distance;
  std::string method;     // "snapshot", "rebuild", "stored", "unchanged"; or empty
  bool accepted = false;  // recorded since the base revision
  std::string reason;
  std::string recorded;  // the commit that its record names
  std::string before;    // the baseline before it, where that ran too

  bool operator==(const ResultBaseline&) const = default;
};

// A cause that bears on the result.
struct ResultFinding {
  std::string id;  // "narrow-isa"
  bool serious = true;
  double likelihood = 1;  // from 0 to 1; it only orders findings
  std::string cause;
  std::string fix;
  std::string waiver;  // the project's reason, if it is waived

  bool operator==(const ResultFinding&) const = default;
};

// Where and when a result was made. All of it is empty in a file of an earlier release.
struct ResultOrigin {
  std::string commit;             // HEAD; empty without one
  bool modified = false;          // tracked files differed from it
  std::string machine;            // "AMD EPYC 9654, 2 cores, 8 GiB"
  std::vector<std::string> gpus;  // the model of each that the assertion used
  std::string time;               // "2026-01-31T12:00:00Z"

  bool operator==(const ResultOrigin&) const = default;
};

// Some or all of the sizes of a sweep, for its plot.
struct ResultSweep {
  struct Point {
    std::int64_t size = 0;
    double per_second = 0;
    double baseline_per_second = 0;  // 0 without one
    std::string level;               // that holds its data: "L2"; empty where that is not declared

    bool operator==(const Point&) const = default;
  };

  std::string name;
  std::string unit;  // "item", "FLOP", "B" or "call"
  std::vector<Point> points;

  bool operator==(const ResultSweep&) const = default;
};

// How one assertion ended.
struct Result {
  std::string suite;
  std::string test;
  std::string workload;  // its name, if any
  std::string key;       // in the store, if it has one
  std::string assertion;
  Verdict verdict = Verdict::kFail;
  std::string file;
  int line = 0;
  std::string fingerprint;
  std::string summary;  // one sentence
  std::string brief;    // a few words for a table
  std::vector<Detail> details;
  Figures figures;
  std::vector<double> pair_ratios;  // new over old, of each pair of processes
  std::optional<ResultBaseline> baseline;
  bool is_new = false;  // no baseline has the workload
  bool drift = false;
  std::vector<ResultFinding> findings;  // the likeliest first; `details` has them too
  std::string same_cause_as;   // the key of an earlier failure of the suite, which shows the cause
  std::string compute_roof;    // which peak it was held to: "fp64"
  std::string bandwidth_roof;  // "L2"
  std::string metric;          // of a comparison: "time"
  bool is_fault = false;       // it failed on an error, not on what was measured
  std::string why_not_replayed;       // a clause, where the baseline should have run and could not
  std::vector<std::string> loosened;  // since the baseline: "the tolerance rose from 3% to 10%"
  std::vector<std::string> notices;   // that every report shows, though they decide nothing

  // What it is a result of. It is stale once either has changed.
  std::string build;                          // a hash; empty where that is not known
  std::map<std::string, std::string> inputs;  // the hash of each file of the project that was read
  bool is_stale = false;

  ResultOrigin origin;
  ResultSweep sweep;  // with no points outside a sweep
  CallTree call_tree;

  void Add(std::string label, std::string text) {
    details.push_back({std::move(label), std::move(text)});
  }

  bool operator==(const Result&) const = default;
};

// The lines that show a finding: its cause with its id, its waiver, its fix.
std::vector<Detail> DetailsOf(const ResultFinding& finding);

// The summary, then the details in two columns.
std::string MessageOf(const Result& result);

}  // namespace peakgate

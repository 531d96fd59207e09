#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "store/git/repository.h"
#include "store/trend/note.h"

// Every workload's cost over the commits, from the notes and the records.
namespace peakgate {

struct TrendCommit {
  std::string id;
  std::int64_t time = 0;
  std::string subject;
  int number = 0;  // along the first parents; zero off that line
  std::string tree;
};

// Commits are named by their position in Trend::commits. A ratio is of costs.
struct TrendEvent {
  enum class Kind { kStep, kCreep, kRecord };

  Kind kind = Kind::kStep;
  std::size_t from = 0;  // the last commit before it
  std::size_t to = 0;
  double ratio = 1;  // of a record, what it accepted
  // Of a record.
  std::string commit;
  std::string reason;
  std::string remark;
};

// The commits of a long series are drawn in groups.
struct TrendColumn {
  std::size_t first = 0;
  std::size_t last = 0;
  double low = 1;  // each relative to the start of the series
  double middle = 1;
  double high = 1;
};

struct TrendSeries {
  std::string job;
  std::string suite;
  std::string key;
  std::string metric;
  double tolerance = 0;
  std::vector<TrendColumn> columns;  // never empty
  std::vector<TrendEvent> events;    // oldest first
  double ratio = 1;                  // of its steps and creeps together
  double loss = 1;                   // the same, since it was at its best
};

bool HasShift(const TrendSeries& series);
inline bool IsWorseThanAtBest(const TrendSeries& series) {
  return series.loss > 1 + series.tolerance;
}

struct Trend {
  std::vector<TrendCommit> commits;  // oldest first
  std::vector<TrendSeries> series;   // the worst first
  std::size_t noted_commits = 0;
  int unread_notes = 0;  // that are left out, in whole or in part
};

struct TrendQuery {
  fs::path store;
  std::set<std::string> suites;  // empty for all
  std::string tests = "*";       // a GoogleTest filter, as for `record`
  // Results that may be in no note yet. They end the series unless several jobs have notes.
  const NotedRun* this_run = nullptr;
  bool has_modified_files = false;
};

// `repository` may be null. What cannot be read is left out, and named in `warnings`.
Trend ReadTrend(const Repository* repository, const TrendQuery& query,
                std::vector<std::string>& warnings);

}  // namespace peakgate

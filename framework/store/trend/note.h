#pragma once

#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "store/records/record.h"

// The text of the trend's notes; see docs/development/records.md.
namespace peakgate {

inline constexpr int kNoteFormat = 1;

// What a run shares with the runs before and after it.
struct NotedWorkload {
  std::string suite;
  std::string key;
  std::string metric;
  double tolerance = 0;
  std::string baseline;  // the recorded commit, or the base revision
  // Of the baseline's record: its reason, its ratio to the baseline before, and the earlier ones.
  std::string reason;
  std::optional<double> recorded_ratio;
  std::vector<AcceptedChange> earlier_changes;  // their commits are cut short
  std::string base;      // the merge base that the ratio is to, where it is not to a record
  std::string stand_in;  // the commit that ran, where it has other code than the recorded one
  std::optional<AcceptedChange>
      measured;  // in its own run: the baseline before, and its ratio to that

  // No note holds these. They are for a record that is read from the store.
  double unaccepted = 1;    // a factor of the ratio
  double stored_limit = 0;  // where the ratio is of stored numbers, what noise explains
  std::string remark;       // what changed besides the code

  bool operator==(const NotedWorkload&) const = default;
};

// As logarithms.
struct NotedRatio {
  float ratio = 0;
  float margin = 0;        // half of its 99% interval
  bool is_change = false;  // the gate found it slower or faster
  float of_code = 0;       // of a slowdown, where the input or the packages changed as well
};

struct NotedRun {
  std::string time;
  std::string hardware;
  std::string job;
  std::vector<const NotedWorkload*> workloads;
  std::vector<NotedRatio> ratios;  // one for each workload
  std::string tree;                // of its commit; git may copy a note to another
};

// Owns the workloads of runs. They stay where they are.
using NotedWorkloads = std::deque<NotedWorkload>;

// Most runs have the same list of workloads, so it is an object of its own.
std::string FormatWorkloadList(const NotedRun& run);
// One line, so that the notes of two jobs are merged by joining their lines.
std::string FormatNoteLine(const NotedRun& run, const std::string& list_id);

class NoteParser {
 public:
  using ReadObject = std::function<std::string(const std::string& id)>;

  explicit NoteParser(ReadObject read) : read_(std::move(read)) {}

  // The run points into this object. Throws Error, whose text is a predicate of the note, for
  // damage or a newer format.
  NotedRun Parse(std::string_view line);

 private:
  const std::vector<const NotedWorkload*>& ListNamed(const std::string& id);

  ReadObject read_;
  NotedWorkloads workloads_;
  // By the line of their baseline, and then by their own.
  std::unordered_map<std::string, std::unordered_map<std::string, const NotedWorkload*>> known_;
  std::unordered_map<std::string, std::vector<const NotedWorkload*>> lists_;
};

}  // namespace peakgate

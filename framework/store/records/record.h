#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/results/metric.h"
#include "core/system/files.h"
#include "machine/cpu/fingerprint.h"
#include "protocol/workload.h"
#include "store/git/commit_id.h"
#include "store/records/environment.h"

namespace peakgate {

inline constexpr int kRecordFormat = 5;
inline constexpr std::size_t kMostEarlierChanges = 4;
inline constexpr std::size_t kMaxRecordBytes = std::size_t{8} << 20;

// "2.1e+06 fp64 FLOP, 4096 items", or "no declared work".
std::string Describe(const DeclaredWork& work);

struct AcceptedChange {
  std::string commit;  // of the record that accepted it
  double ratio = 1;

  bool operator==(const AcceptedChange&) const = default;
};

// What a workload was seen to depend on, besides its program and the libraries that it links. A
// path may start with <source>, <build> or ~.
struct InputList {
  std::vector<std::string> code;      // libraries that it opened
  std::vector<std::string> files;     // that it read or tried to; folders too
  std::vector<std::string> examined;  // of which it only asked the kind or the size
  std::vector<std::string> variables;

  bool operator==(const InputList&) const = default;
};

struct StoredFigures {
  std::string test;
  DeclaredWork work;
  bool replayed = true;  // false for a workload of a peak assertion, which needs no old binary
  double amount = 0;     // of its metric, in one call
  double spread = 0;     // standard deviation of log(amount) between processes
  int processes = 0;
  int cores = 0;  // seen in use

  // From format 2 on.
  std::optional<double> limit;  // its Tolerance(), or a peak assertion's share
  int changes = 0;              // 1 for its first record, and one more for each accepted change
  std::optional<double> ratio;  // replayed against the baseline before
  std::vector<AcceptedChange> earlier_changes;  // the latest few
  std::optional<std::string> error;  // that it reported in place of a time, as a way to skip
  int kernels = 0;                   // of a kernel check, which has no time
  bool is_removed = false;           // it is gone, and that is accepted; see Recording::removed

  // From format 3 on.
  std::string inputs;  // a hash of all that it depends on; empty where that is not known

  // From format 4 on.
  std::string metric;  // its name; empty for time
  int calls = 0;       // over which a count is the mean

  // From format 5 on.
  // How much slower than the record before it the base revision was already, which it does not
  // accept.
  std::optional<double> unaccepted;
  bool is_change = false;  // its ratio is beyond the tolerance
  // Under a base revision: the merge base, and all that the branch has accepted against it.
  std::optional<AcceptedChange> since_base;

  bool operator==(const StoredFigures&) const = default;
};

inline bool HasAmount(const StoredFigures& figures) {
  return !figures.error && figures.kernels == 0;
}
inline const MetricDescriptor& MetricOf(const StoredFigures& figures) {
  return *MetricNamed(figures.metric);
}

// `peakgate import` knows no cores, and no environment either.
inline bool IsImported(const StoredFigures& figures) { return figures.cores == 0; }

// One run of `peakgate record`. A record has several when later runs took only some tests.
struct Recording {
  std::string time;  // UTC, "2026-01-31T12:00:00Z"
  std::string reason;
  Environment environment;
  std::string snapshot;                            // an id of hex digits, or empty
  std::map<std::string, StoredFigures> workloads;  // by key
  std::map<std::string, int> removed;              // by key, with its count of changes
  std::map<std::string, InputList> inputs;         // by StoredFigures::inputs

  bool operator==(const Recording&) const = default;
};

// The content of `<store>/<fingerprint>/<commit>/<suite>.json`.
struct Record {
  std::string suite;
  std::string commit;
  std::string source_hash;
  Fingerprint fingerprint;
  std::vector<Recording> recordings;  // oldest first; a key stands in only one

  bool operator==(const Record&) const = default;
};

// Throws Error, naming the file and the cause, for a corrupt record or a newer format. A file in a
// folder named after a commit must agree with its path.
Record ReadRecord(const fs::path& file);
Record ParseRecord(std::string_view text, const fs::path& file);
std::string FormatRecord(const Record& record);

}  // namespace peakgate

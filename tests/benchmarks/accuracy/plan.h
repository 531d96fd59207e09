#pragma once

#include <cstdint>
#include <string>
#include <vector>

// What the benchmark tries, and how often. No name has a dash, which negates in a filter.
namespace peakgate::accuracy {

inline constexpr const char* kPeakgate = "peakgate";
inline constexpr const char* kComparePy = "compare.py";
inline constexpr const char* kTenPercent = "10% over stored";
inline constexpr const char* kOverheadCase = "overhead";

enum class Fault { kNone, kAddedWork, kOutgrownCache, kLostThread };

// One build of the consumer. Its edit always moves the code, and may also slow it.
struct Variant {
  std::string name;
  Fault fault = Fault::kNone;
  int work_percent = 100;
  int added_library_bytes = 0;
  int added_test_bytes = 0;
  int earlier_allocations = 0;
  int stalls = 0;  // as the consumer's Stalls
};

// A workload's name starts with its class: "memory_triad".
std::string ClassOf(const std::string& workload);

struct Case {
  std::string name;
  std::string variants;  // a filter
  std::string subjects;  // a filter
  int trials = 0;
  int rival_trials = 0;   // of compare.py; the other rival gets a quarter
  std::string tolerance;  // empty: the default
  bool stored_only = false;

  // Judged through the Google Benchmark program.
  bool benchmark() const { return name.starts_with("benchmark_"); }
  bool unchanged() const { return variants.starts_with("unchanged") || variants == "baseline"; }
};

const std::vector<Variant>& Variants();
const std::vector<Case>& Cases();
// Throws Error for an unknown name.
const Case& CaseNamed(const std::string& name);

// One verdict. The plan fills in the members up to `held_out`, and a judge the rest.
struct Trial {
  std::string case_name;
  std::string judge;
  std::string workload;
  std::string variant;
  bool noisy = false;
  std::string old_side =
      "snapshot";  // or "far_snapshot", in a folder with a long name, or "rebuild"
  bool jemalloc = false;
  bool held_out = false;        // peakgate is not tuned on its workload
  std::string verdict;          // as in a result file, or "error"
  double seconds = 0;           // by the wall clock, around the processes
  double verdict_seconds = 0;   // the same, less the search for a failure's cause
  double call_seconds = 0;      // 0 where unknown, as are the next two
  double baseline_seconds = 0;  // for the overhead case, the bare loop's
  double ratio = 0;
  int pairs = 0;
  std::string message;  // of a wrong or inconclusive verdict
};

struct Selection {
  double scale = 1;
  std::string cases = "*";
  std::string workloads = "*";
  bool tuning_half = false;
  bool with_rivals = true;
  std::uint32_t seed = 1;
};

// Quiet and noisy blocks alternate, and each is a random draw from all cases, so a run that is cut
// short is still a fair sample.
std::vector<Trial> PlanTrials(const std::vector<std::string>& workloads,
                              const Selection& selection);

}  // namespace peakgate::accuracy

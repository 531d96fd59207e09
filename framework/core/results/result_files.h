#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/results/result.h"
#include "core/system/files.h"

// One JSON file for each assertion, under `<build>/peakgate/results/`.
namespace peakgate {

fs::path ResultsFolder(const fs::path& build_dir);

// Adds a file after the test's earlier ones.
void WriteResult(const fs::path& build_dir, const Result& result);

// A result that stands while its test runs, so that a test that is killed does not vanish from the
// report. Clearing leaves it.
Result PlaceholderFor(const std::string& suite, const std::string& test, const std::string& build);
void WritePlaceholder(const fs::path& build_dir, const Result& result);
void RemovePlaceholder(const fs::path& build_dir, const Result& result);

bool HasResult(const fs::path& build_dir, const std::string& suite, const std::string& test);
// A test that asserts nothing of peakgate's has no result either, so it leaves a mark.
void MarkAsRun(const fs::path& build_dir, const std::string& suite, const std::string& test);
// Keeps the names of all the suite's tests with its results, whichever of them will run.
void ListExpectedTests(const fs::path& build_dir, const std::string& suite,
                       const std::set<std::string>& tests);

using TestNames = std::set<std::pair<std::string, std::string>>;  // each with its suite in front
struct Attendance {
  TestNames expected;
  TestNames marked;
};
// Of a folder that holds the files itself.
Attendance ReadAttendance(const fs::path& folder);

// Removes what an earlier run of the test left.
void ClearResults(const fs::path& build_dir, const std::string& suite, const std::string& test);

// Removes the suite's results for tests that it no longer has.
void KeepOnlyResultsOf(const fs::path& build_dir, const std::string& suite,
                       const std::set<std::string>& tests);

// Tells the results of another build from today's.
class Staleness {
 public:
  explicit Staleness(std::string build) : build_(std::move(build)) {}

  bool IsStale(const Result& result);

 private:
  std::string build_;
  std::map<std::string, std::string> hashes_;  // of the inputs seen so far
};

// In their files, so that a copy of the folder knows it too.
void MarkStaleResults(const fs::path& build_dir, const std::string& suite, Staleness staleness);

// By suite and test, and within a test in the order written. Throws Error for a damaged file.
std::vector<Result> ReadResults(const fs::path& build_dir);
// The same from a folder that holds the files itself.
std::vector<Result> ReadResultFolder(const fs::path& folder);
// Those of one test, without a placeholder.
std::vector<Result> ReadResultsOf(const fs::path& build_dir, const std::string& suite,
                                  const std::string& test);

}  // namespace peakgate

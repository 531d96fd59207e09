#pragma once

#include <map>
#include <set>
#include <string>

#include "sides/changes/changed_files.h"

namespace peakgate {

// Which of a suite's files are its tests, and which are the code under test.

// Names are paths from the repository's root.
struct TestFiles {
  // What makes the commit's tree hold today's tests, by name.
  std::map<std::string, std::string> files;
  std::set<std::string> changed;  // the test code among them that says something else now
  bool holds_new_code = false;    // some hold functions that the commit lacks, and no test
  std::set<std::string> gone;  // of Python: the functions of benchmarks that no file has any more

  // Changed files that only the tests use, and so may be either: a generator of their input, say.
  std::map<std::string, std::string> helpers;
  bool helpers_hold_code = false;
  bool helpers_may_be_code = false;  // they are a command's own scripts
  bool has_other_changes = false;    // in a source that is neither
};

// Empty where the commit cannot be had. Throws Error.
std::shared_ptr<const TestFiles> TestFilesSince(const Project& project, const std::string& commit);

}  // namespace peakgate

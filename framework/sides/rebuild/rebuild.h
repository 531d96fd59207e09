#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "core/settings/suite.h"
#include "core/system/files.h"
#include "sides/rebuild/todays_test.h"
#include "sides/rebuild/tree_edits.h"
#include "sides/tree/old_program.h"
#include "store/git/repository.h"

namespace peakgate {

// By name. Nothing leaves an option to the commit's default.
using OptionValues = std::map<std::string, std::optional<std::string>>;

struct RebuildRequest {
  const Repository* repository = nullptr;
  std::string commit;
  Suite today;
  fs::path cache;
  double cache_limit_bytes = 0;
  std::string run_id;  // a failure is remembered for this ctest run, and tried again in the next
  bool configure_only = false;
  Progress progress;
  int jobs = 0;                    // compilers at once; 0 is one for each CPU of the affinity mask
  std::string cpu;                 // a build may be for this one alone, as with -march=native
  bool builds_everything = false;  // also what the suite does not depend on
  std::optional<TestSources> todays_test;  // then today's suite is built in place of its own
  std::optional<fs::path> project;  // from the root, where the commit has it in another folder
  OptionValues options;             // these outrank the user's
  // All edits of the same names share one tree, which is built incrementally where that is safe,
  // and is kept from other processes while the program lives.
  TreeEdits edits;
};

struct Rebuilt {
  std::optional<Suite> suite;            // as the old commit configures it
  std::optional<OldProgram> program;     // absent after a failure, or with `configure_only`
  bool lacks_suite = false;              // the commit configures, but has no such suite
  std::string failure;                   // a clause that ends with the path of the log
  std::string first_error;               // in that log
  std::vector<std::string> gone_suites;  // that the commit has, and today's build has not
  // With today's test: those of the commit's own suite, by their path from the root, if known.
  std::optional<std::set<std::string>> own_sources;
};

// Builds the suite's target at that commit in the cache, with the user's generator, compiler and
// options or with the commit's own build command, or finds it there. A fault is returned as
// `failure`, never thrown.
Rebuilt Rebuild(const RebuildRequest& request);

}  // namespace peakgate

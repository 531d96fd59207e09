#include <fmt/format.h>

#include "commands/commands.h"
#include "commands/fresh_build.h"
#include "commands/unjudged_run.h"
#include "core/settings/spelling.h"
#include "core/system/error.h"

namespace peakgate {

int RunExplain(const BuildChoice& build, const std::string& tests) {
  const SuiteRun run =
      RunUnjudged(build, SuitesToRun(build), tests, RecordingRequest::Purpose::kExplain);
  if (run.results.empty() && !run.failed) {
    throw Error(
        "no test in {} both matches {} and has a workload that is timed; `peakgate run --verbose` "
        "shows the tests",
        build.build_dir.string(), QuoteForMessage(tests));
  }
  for (const Result& result : run.results) fmt::print("\n{}\n", MessageOf(result));
  if (run.failed) fmt::print("\nThe tests that failed above are left out.\n");
  return run.failed ? kExitFailure : kExitFine;
}

}  // namespace peakgate

#include <fmt/format.h>

#include "commands/commands.h"
#include "commands/fresh_build.h"
#include "commands/report/gather.h"
#include "core/settings/spelling.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "reports/text_report.h"
#include "runner/suites/suite_run.h"
#include "store/project/project.h"

namespace peakgate {

int RunTests(const BuildChoice& build, const RunOptions& options) {
  const Stopwatch stopwatch(RealClock());
  const TestChoice choice{options.tests, options.label, ParseShard(options.shard)};
  const std::vector<Suite> suites =
      options.no_build ? SuitesIn(build.build_dir, build.configuration) : SuitesToRun(build);
  SuiteRun run =
      RunSuites(suites, choice, options.verbose ? Verbosity::kAll : Verbosity::kFailures);
  if (run.matched == 0) {
    throw Error("no test in {} matches --tests {}{}", build.build_dir.string(),
                QuoteForMessage(options.tests),
                options.label.empty() ? "" : " and --label " + QuoteForMessage(options.label));
  }
  ReportInput input{.results = std::move(run.results)};
  reports::SetAside(input);
  if (!input.results.empty() || !input.gone.empty()) {
    fmt::print("{}", FormatTextReport(input, /*list_passes=*/false));
  }
  if (run.failed && !HasFailure(input)) fmt::print("FAILED: see the output above.\n");
  fmt::print("Ran {} in {}.\n", FormatCount(static_cast<std::int64_t>(run.ran), "test"),
             FormatSeconds(stopwatch.Elapsed().count()));
  return run.failed ? kExitFailure : kExitFine;
}

}  // namespace peakgate

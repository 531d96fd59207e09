#include <fmt/format.h>

#include "commands/commands.h"
#include "commands/fresh_build.h"
#include "commands/unjudged_run.h"
#include "core/settings/spelling.h"
#include "core/system/error.h"
#include "core/system/json.h"
#include "core/system/text.h"
#include "reports/table.h"
#include "store/project/project.h"

namespace peakgate {
namespace {

Row RowOf(const Result& result) {
  const Figures& figures = result.figures;
  const auto show = [](Figure figure, std::string (*format)(double), const char* otherwise) {
    return figure ? format(*figure) : otherwise;
  };
  const auto precisely = [](double share) { return fmt::format("{:.2f}%", 100 * share); };
  const auto as_change = [](double share) { return FormatChange(1 + share); };
  return {result.suite,
          result.key,
          show(figures.seconds(), FormatSeconds, ""),
          show(figures.noise, precisely, ""),
          show(figures.tolerance, FormatShare, ""),
          show(figures.pass_seconds, FormatSeconds, "too long"),
          show(figures.caught_slowdown, as_change, "nothing"),
          show(figures.catch_seconds, FormatSeconds, ""),
          show(figures.least_tolerance, FormatShare, "none")};
}

void ProposeTolerances(const std::vector<Result>& results) {
  std::vector<std::string> rules;
  std::vector<std::string> hopeless;
  for (const Result& result : results) {
    const std::optional<double> least = result.figures.least_tolerance;
    if (!least) {
      hopeless.push_back(Printable(result.key));
    } else if (*least > result.figures.tolerance) {
      const Json rule = {{"tests", GoogleTestPattern(result.key)},
                         {"hardware", result.fingerprint},
                         {"tolerance", FormatShare(*least)}};
      rules.push_back("  " + rule.dump(-1, ' ', false, Json::error_handler_t::replace));
    }
  }
  if (rules.empty() && hopeless.empty())
    fmt::print("\nThis machine is quiet enough for every tolerance.\n");
  if (!rules.empty()) {
    fmt::print(
        "\nThese may end inconclusive here. To loosen them, add to peakgate.json:\n\n\"rules\": "
        "[\n{}\n]\n",
        Join(rules, ",\n"));
  }
  if (!hopeless.empty()) {
    fmt::print(
        "\nThese are too noisy for any tolerance; raise PEAKGATE_BUDGET, or use a quieter "
        "machine:\n  {}\n",
        Join(hopeless, "\n  "));
  }
}

}  // namespace

int RunCalibrate(const BuildChoice& build, const std::string& tests) {
  const std::vector<Suite> suites = SuitesToRun(build);
  fmt::print("Measuring noise by comparing each workload with itself on {}\n",
             OpenProject(suites.front()).fingerprint.id);
  const SuiteRun run = RunUnjudged(build, suites, tests, RecordingRequest::Purpose::kCalibrate);
  const std::vector<Result>& results = run.results;
  if (results.empty() && !run.failed) {
    throw Error("no test in {} both matches --tests {} and has a workload that can be replayed",
                build.build_dir.string(), QuoteForMessage(tests));
  }
  if (!results.empty()) {
    std::vector<Row> rows = {{"suite", "workload", "a call", "noise", "tolerance", "passes in",
                              "catches", "in", "least tolerance"}};
    for (const Result& result : results) rows.push_back(RowOf(result));
    fmt::print("\n{}", FormatTable(rows));
    ProposeTolerances(results);
  }
  if (run.failed) fmt::print("\nThe tests that failed above are left out.\n");
  return run.failed ? kExitFailure : kExitFine;
}

}  // namespace peakgate

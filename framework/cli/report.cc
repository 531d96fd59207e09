#include "cli/commands.h"
#include "cli/test_list.h"
#include "results/result_files.h"
#include "results/text_report.h"
#include "system/error.h"

namespace peakgate {

int RunReport(const BuildChoice& build, const std::set<std::string>& advisory_suites) {
  ReportInput input{.results = ReadResults(build.build_dir), .advisory_suites = advisory_suites};
  std::set<std::string> suites;
  for (const Suite& suite : SuitesIn(build.build_dir, build.configuration)) {
    suites.insert(suite.name);
    try {
      for (const std::string& key :
           GoneWorkloads(AcceptedBaselines(OpenProject(suite)), ListTests(suite))) {
        input.gone.push_back(fmt::format("{}: {}", suite.name, key));
      }
    } catch (const Error& error) {
      fmt::print(stderr, "peakgate: cannot tell which tests are gone: {}\n", error.what());
    }
  }
  for (const std::string& name : advisory_suites) {
    if (!suites.contains(name)) throw Error("--advisory {}: the build has no such suite", name);
  }
  std::erase_if(input.results,
                [&](const Result& result) { return !suites.contains(result.suite); });
  if (input.results.empty()) {
    throw Error("{} has no results; run ctest -L perf there first", build.build_dir.string());
  }
  fmt::print("{}", FormatTextReport(input));
  return HasFailure(input) ? kExitFailure : kExitFine;
}

}  // namespace peakgate

#include "cli/bundle_manifest.h"
#include "cli/commands.h"
#include "cli/test_list.h"
#include "results/result_files.h"
#include "results/text_report.h"
#include "system/error.h"

namespace peakgate {

namespace {

std::map<std::string, std::set<std::string>> KeysOfEndedTests(const Suite& suite,
                                                              const std::vector<Result>& results) {
  std::map<std::string, std::set<std::string>> keys;
  for (const Result& result : results) {
    if (result.suite == suite.name) keys[result.test].insert(result.key);
  }
  for (const Result& result : results) {
    const bool cut_short = result.verdict == Verdict::kFail || result.assertion == kWholeTest;
    if (result.suite == suite.name && cut_short) keys.erase(result.test);
  }
  return keys;
}

void AddGone(const Suite& suite, ReportInput& input) {
  std::set<std::string> tests;
  try {
    tests = ListTests(suite);
  } catch (const Error& error) {
    // Its results are those of an earlier binary.
    if (std::erase_if(input.results,
                      [&](const Result& result) { return result.suite == suite.name; }) > 0) {
      input.results.push_back({.suite = suite.name,
                               .test = "*",
                               .assertion = kWholeTest,
                               .summary = error.what(),
                               .brief = "cannot be listed"});
    }
    return;
  }
  try {
    for (const std::string& key : GoneWorkloads(AcceptedBaselines(OpenProject(suite)), tests,
                                                KeysOfEndedTests(suite, input.results))) {
      input.gone.push_back(fmt::format("{}: {}", suite.name, key));
    }
  } catch (const Error& error) {
    fmt::print(stderr, "peakgate: cannot tell which tests are gone: {}\n", error.what());
  }
}

ReportInput InputOfBuild(const BuildChoice& build, const std::set<std::string>& advisory_suites) {
  ReportInput input{.results = ReadResults(build.build_dir)};
  std::set<std::string> suites;
  for (const Suite& suite : SuitesIn(build.build_dir, build.configuration)) {
    suites.insert(suite.name);
    AddGone(suite, input);
  }
  input.advisory_suites =
      SuitesMatching({advisory_suites.begin(), advisory_suites.end()}, suites, "--advisory");
  std::erase_if(input.results,
                [&](const Result& result) { return !suites.contains(result.suite); });
  if (input.results.empty()) {
    throw Error("{} has no results; run ctest -L perf there first", build.build_dir.string());
  }
  return input;
}

// Nothing for a folder that no bundle filled.
std::optional<ReportInput> InputOfBundleRun(const fs::path& folder,
                                            const std::set<std::string>& advisory_suites) {
  if (fs::exists(folder / "CMakeCache.txt")) return std::nullopt;
  const std::optional<std::set<std::string>> of_run = AdvisorySuitesOfRun(folder);
  if (!of_run) return std::nullopt;
  ReportInput input{.results = ReadResults(folder), .advisory_suites = *of_run};
  std::set<std::string> suites = *of_run;
  for (const Result& result : input.results) suites.insert(result.suite);
  input.advisory_suites.merge(
      SuitesMatching({advisory_suites.begin(), advisory_suites.end()}, suites, "--advisory"));
  return input;
}

}  // namespace

int RunReport(const BuildChoice& build, const std::set<std::string>& advisory_suites) {
  std::optional<ReportInput> input = InputOfBundleRun(build.build_dir, advisory_suites);
  if (!input) input = InputOfBuild(build, advisory_suites);
  fmt::print("{}", FormatTextReport(*input));
  return HasFailure(*input) ? kExitFailure : kExitFine;
}

}  // namespace peakgate

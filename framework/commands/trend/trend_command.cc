#include "commands/trend/trend_command.h"

#include <algorithm>

#include "commands/report/gather.h"
#include "commands/report/run_of_results.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "reports/escapes.h"
#include "reports/trend_text.h"
#include "store/trend/notes_ref.h"

namespace peakgate {
namespace {

// The trend can be read in a clone that has never been built.
Project ProjectOfTrend(const BuildChoice& build) {
  Project project = OpenProject(IsBuildFolder(build.build_dir)
                                    ? SuitesIn(build.build_dir, build.configuration).front()
                                    : Suite{.source_dir = fs::current_path()});
  if (project.repository) return project;
  if (!project.repository_fault.empty()) throw Error("{}", project.repository_fault);
  throw Error("{} is in no git repository, and the trend is kept in git",
              project.suite.source_dir.string());
}

// A note must describe its commit.
std::vector<Result> ResultsOfHead(const BuildChoice& build, const std::string& head) {
  std::vector<Result> results =
      reports::Gather({{build.build_dir}, build.configuration}).input.results;
  const std::size_t others = std::erase_if(results, [&](const Result& result) {
    return result.origin.commit != head || result.origin.modified;
  });
  if (results.empty()) {
    throw Error("{} has no results of {}{}; run the perf tests on that commit first",
                build.build_dir.string(), ShortCommit(head),
                others > 0 ? ", only of another commit or of uncommitted changes" : "");
  }
  return results;
}

}  // namespace

int RunTrend(const BuildChoice& build, const TrendOptions& options) {
  const Project project = ProjectOfTrend(build);
  if (!options.fetch.empty()) FetchNotes(*project.repository, options.fetch);
  std::vector<std::string> warnings;
  const Trend trend =
      ReadTrend(project.repository.get(),
                {.store = project.settings.baselines, .tests = options.tests}, warnings);
  for (const std::string& warning : warnings)
    fmt::print(stderr, "peakgate: {}\n", WithoutLogCommands(warning));
  if (trend.series.empty() && options.tests != "*" && !trend.commits.empty())
    throw Error("--tests {}: no test of the trend matches", Printable(options.tests));
  fmt::print("{}", WithoutLogCommands(FormatTrend(trend)));
  return kExitFine;
}

int RunTrendAdd(const BuildChoice& build, const TrendAddOptions& options) {
  constexpr std::size_t kMaxNameBytes = 100;
  if (options.name.size() > kMaxNameBytes)
    throw Error("--name is longer than the limit of {} bytes", kMaxNameBytes);
  if (!IsBuildFolder(build.build_dir))
    throw Error("{} is not a build folder; name one with --build-dir", build.build_dir.string());
  const Project project = ProjectOfTrend(build);
  const Repository& repository = *project.repository;
  const std::optional<std::string> head = repository.Head();
  if (!head) throw Error("{} has no commit", repository.Root().string());

  NotedWorkloads workloads;
  const std::vector<Result> results = ResultsOfHead(build, *head);
  NotedRun run =
      reports::RunOfResults(SuitesIn(build.build_dir, build.configuration), results, workloads);
  if (run.ratios.empty()) {
    const bool lacks_baselines = std::ranges::all_of(
        results, [](const Result& result) { return result.verdict == Verdict::kNoBaseline; });
    fmt::print("Nothing was added: no test was compared with a baseline. {}\n",
               lacks_baselines ? "Record one first." : "`peakgate report` says why.");
    return kExitFine;
  }
  run.job = options.name;
  try {
    // This spares a merge.
    if (!options.push.empty()) FetchNotes(repository, options.push);
  } catch (const Error&) {
    // The push reports it, once the clone has the note.
  }
  AddToNote(repository, *head, run);
  fmt::print("Added {} to the note of {} in {}.\n", FormatCount(std::ssize(run.ratios), "ratio"),
             ShortCommit(*head), kNotesRef);
  if (options.push.empty()) {
    fmt::print("To share it, add --push.\n");
  } else {
    PushNotes(repository, options.push);
    fmt::print("Pushed it.\n");
  }
  return kExitFine;
}

}  // namespace peakgate

#include "commands/bisect/start.h"

#include <algorithm>
#include <cstdio>
#include "core/results/metric.h"
#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "core/system/json.h"
#include "core/system/text.h"
#include "protocol/requests.h"
#include "store/git/commit_id.h"

namespace peakgate::bisect {

std::string RequireHead(const Project& project) {
  if (!project.repository_fault.empty()) throw Error("{}", project.repository_fault);
  const std::optional<std::string> head =
      project.repository ? project.repository->Head() : std::nullopt;
  if (!head) {
    throw Error("{} has no git history to search", project.suite.source_dir.string());
  }
  return *head;
}

std::string ForkPointOf(const Repository& repository, const std::string& revision,
                        const std::string& head) {
  const std::optional<std::string> commit = repository.Resolve(revision);
  const std::optional<std::string> fork = commit ? repository.MergeBase(*commit, head) : commit;
  if (!fork) {
    throw Error("--from \"{}\" {}; check the name, or fetch more history", Printable(revision),
                commit ? "has no commit in common with HEAD" : "names no commit");
  }
  return *fork;
}

std::string BaselineOf(const Repository& repository, const Result& workload) {
  if (!workload.baseline) {
    throw Error("{}\nName a commit that was fast with --from.", MessageOf(workload));
  }
  const std::string& commit = workload.baseline->commit;
  if (!repository.HasCommit(commit)) {
    throw Error("this clone lacks the baseline {}; run git fetch --unshallow, or give --from",
                ShortCommit(commit));
  }
  return commit;
}

std::vector<Result> ReplayableWorkloads(const ChosenTest& chosen,
                                        const std::vector<Result>& results) {
  std::vector<Result> workloads;
  std::string others;
  for (const Result& result : results) {
    const bool replays =
        (result.assertion == kNoRegression || result.assertion == kMetricNoRegression) &&
        !result.key.empty();
    if (replays && (chosen.metric == nullptr || MetricInKey(result.key) == chosen.metric) &&
        (chosen.workload.empty() || result.workload == chosen.workload)) {
      workloads.push_back(result);
    }
    others += "\n" + MessageOf(result);
  }
  if (workloads.empty()) {
    const std::string named =
        fmt::format(" on a workload named \"{}\"", Printable(chosen.workload));
    throw Error("{} reached no EXPECT_NO_REGRESSION{}, so there is nothing to replay. It gave:{}",
                Printable(chosen.test), chosen.workload.empty() ? "" : named, others);
  }
  return workloads;
}

Result ChooseWorkload(const ChosenTest& chosen, const std::vector<Result>& results) {
  std::vector<Result> workloads = ReplayableWorkloads(chosen, results);
  const auto rank = [](const Result& result) {
    return std::pair(result.verdict == Verdict::kFail, result.figures.ratio.value.value_or(0));
  };
  std::stable_sort(workloads.begin(), workloads.end(),
                   [&](const Result& a, const Result& b) { return rank(a) > rank(b); });
  if (workloads.size() > 1) {
    fmt::print(
        "The test has {}; using the one that slowed most. To choose another, name it as in {}.\n",
        FormatCount(std::ssize(workloads), "workload"), ShellQuote(Printable(workloads[1].key)));
  }
  return workloads.front();
}

bool FailsByItsTest(const Result& workload) {
  return std::ranges::count(workload.findings, NameOf(FindingId::kTestChanged),
                            &ResultFinding::id) > 0;
}

std::string ContextOf(const Project& project, const GateRun& gate) {
  std::string sources;
  for (const fs::path& file : project.suite.sources)
    sources += HashText(TryReadFile(file).value_or(""));
  const Suite& suite = project.suite;
  return HashText(FormatJson({project.fingerprint.id, suite.compiler, suite.flags, suite.arguments,
                              sources, TuningVariables(gate.variables)}));
}

void ShowBuildProgress(const std::string& line) {
  fmt::print(stderr, "    {}\n", ReplaceAll(line, "the baseline ", ""));
}

}  // namespace peakgate::bisect

#include "commands/bisect/bisect_command.h"

#include <algorithm>
#include <cstdio>

#include "commands/bisect/commit_replay.h"
#include "commands/bisect/conclusion.h"
#include "commands/bisect/gate_run.h"
#include "commands/bisect/start.h"
#include "core/settings/values.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "protocol/requests.h"

namespace peakgate::bisect {
namespace {

class Bisection {
 public:
  Bisection(const Project& project, const GateRun& gate, const Result& workload,
            std::optional<double> tolerance, std::string from)
      : project_(&project),
        workload_(&workload),
        replay_(project, gate, workload, tolerance, ShowBuildProgress),
        from_(std::move(from)) {
    if (!FailsByItsTest(workload)) replay_.PreferTodaysTest();
  }

  int Run(const std::string& head, const BisectOptions& options) {
    const Repository& repository = *project_->repository;
    const fs::path& store = project_->settings.baselines;
    fmt::print("Bisecting {} over {} since {}; {} is allowed\n", Printable(workload_->key),
               FormatCount(std::ssize(repository.CommitsAfter(from_, head)), "commit"),
               ShortCommit(from_), FormatShare(replay_.tolerance()));
    const bool has_failed = workload_->verdict == Verdict::kFail && options.tolerance.empty();
    Step whole = Compare(from_, kWorkTree);
    while (whole.speed == Speed::kFast && has_failed && replay_.ShareMoreOfTodays(from_)) {
      if (const Step next = Compare(from_, kWorkTree); next.ratio) whole = next;
    }
    if (whole.speed != Speed::kSlow)
      return EndWithoutSearch(whole, has_failed && options.from.empty());
    const std::vector<std::string> edits = repository.ModifiedFiles(store);
    if (!edits.empty()) {
      const Speed committed = from_ == head ? Speed::kFast : Compare(from_, head).speed;
      if (committed == Speed::kFast) {
        fmt::print("\nHEAD is not slow: the slowdown comes from the uncommitted changes to {}\n",
                   NameFiles(edits));
        return kExitFailure;
      }
      if (committed == Speed::kUnknown) {
        fmt::print("HEAD could not be judged, so its uncommitted changes count as part of it.\n");
      }
    }
    const Culprit culprit = FindCulprit(
        repository, from_, head,
        [this](const std::string& earlier, const std::string& later) {
          return Compare(earlier, later);
        },
        options.max_steps);
    const std::string& arrival =
        culprit.merges.empty() ? culprit.suspects.back() : culprit.merges.front();
    const bool slows_again = culprit.kind != Culprit::Kind::kNotReproduced &&
                             (arrival != head || !edits.empty()) &&
                             Compare(arrival, kWorkTree).speed == Speed::kSlow;
    fmt::print("\n{}", DescribeCulprit(repository, culprit, store, replay_.tolerance()));
    if (slows_again) {
      fmt::print("  {:<10}Later changes slow it further. To find them, add --from {}\n", "also",
                 ShortCommit(arrival));
    }
    fmt::print("  {:<10}{} and {}\n", "built", ShortCommit(from_),
               FormatCount(replay_.commits_built() - 1, "other commit"));
    return kExitFailure;
  }

 private:
  Step Compare(const std::string& earlier, const std::string& later) {
    Step step = replay_.Compare(earlier, later);
    const char* word = step.speed == Speed::kSlow ? "slow" : "not slow";
    if (step.speed == Speed::kUnknown) word = "skipped";
    fmt::print("  {:<10} against {}  {:<8}  {}\n", ShortCommit(later), ShortCommit(earlier), word,
               DescribeStep(step));
    return step;
  }

  int EndWithoutSearch(const Step& whole, bool has_failed) const {
    if (!whole.ratio) {
      throw Error("there is nothing to compare with: {}; name another commit with --from",
                  Printable(whole.why_unknown));
    }
    if (whole.speed == Speed::kUnknown) {
      fmt::print(
          "\nWhether it is slower than {} is not known, so nothing was searched. Try a lower "
          "--tolerance, or a larger PEAKGATE_BUDGET.\n",
          ShortCommit(from_));
      return kExitSkipped;
    }
    if (has_failed) {
      fmt::print(
          "\nNo commit is to blame: the test fails, but it is no slower than {} when both are "
          "built and run the same way. Look at the compiler, the libraries and the variables. The "
          "test said:\n{}\n",
          ShortCommit(from_), MessageOf(*workload_));
      return kExitFailure;
    }
    fmt::print("\nIt is not slower than {}, so there is nothing to search for.\n",
               ShortCommit(from_));
    return kExitFine;
  }

  const Project* project_;
  const Result* workload_;
  CommitReplay replay_;
  std::string from_;
};

}  // namespace

int RunBisect(const BuildChoice& build, const BisectOptions& options) {
  std::optional<double> tolerance;
  if (!options.tolerance.empty()) tolerance = ParseTolerance(options.tolerance, "--tolerance");
  const ChosenTest chosen = ChooseTest(build, options.test);
  const Project project = ProjectCache().Open(chosen.suite);
  const std::string head = RequireHead(project);
  std::string from;
  if (!options.from.empty()) from = ForkPointOf(*project.repository, options.from, head);

  fmt::print("Running {} as the gate does\n", Printable(chosen.test));
  const GateRun gate = RunGate(chosen, from);
  const Result workload = ChooseWorkload(chosen, gate.results);
  if (from.empty()) from = BaselineOf(*project.repository, workload);
  return Bisection(project, gate, workload, tolerance, from).Run(head, options);
}

}  // namespace peakgate::bisect

#include "commands/history/history_command.h"

#include <algorithm>
#include "commands/bisect/commit_replay.h"
#include "commands/bisect/start.h"
#include "commands/history/journal.h"
#include "commands/history/step_search.h"
#include "core/settings/values.h"
#include "core/system/content_hash.h"
#include "core/system/encoding.h"
#include "core/system/error.h"
#include "core/system/json.h"
#include "core/system/text.h"

namespace peakgate::history {
namespace {

// All that the figures depend on, besides the commits.
std::string ContextOf(const Project& project, const bisect::GateRun& gate, double precision) {
  std::string sources;
  for (const fs::path& file : project.suite.sources)
    sources += HashText(TryReadFile(file).value_or(""));
  const Suite& suite = project.suite;
  return HashText(FormatJson({project.fingerprint.id, suite.compiler, suite.flags, suite.arguments,
                              sources, TuningVariables(gate.variables), precision}));
}

std::string SubjectOf(const Repository& repository, const std::string& commit) {
  const std::string body = repository.ReadObject(commit);
  const std::size_t start = std::min(body.find("\n\n"), body.size() - 2) + 2;
  return Printable(std::string(ClipUtf8(body.substr(start, body.find('\n', start) - start), 100)));
}

// Measures the commits of a line, or recalls what an earlier run measured.
class Replayer {
 public:
  Replayer(bisect::CommitReplay& replay, Journal& journal, const std::vector<std::string>& line,
           double precision)
      : replay_(&replay), journal_(&journal), line_(&line), precision_(precision) {}

  // The newest commit that runs. Against itself, it also shows that the machine is fair.
  std::size_t FindAnchor() {
    constexpr std::size_t kMostTries = 8;
    std::string why;
    for (std::size_t back = 0; back < std::min(line_->size(), kMostTries); ++back) {
      anchor_ = line_->size() - 1 - back;
      const bisect::Step step = Measure(anchor_, anchor_, precision_);
      if (step.ratio) return anchor_;
      if (why.empty()) why = step.why_unknown;
    }
    throw Error("none of the newest commits can be measured: {}", Printable(why));
  }

  std::optional<Interval> AgainstAnchor(std::size_t position) {
    const bisect::Step step = Measure(position, anchor_, precision_);
    const std::string commit = ShortCommit(line_->at(position));
    ++commits_;
    if (!step.ratio) {
      fmt::print("  {}  skipped: {}\n", commit, Printable(step.why_unknown));
      ++skipped_;
      return std::nullopt;
    }
    const Interval cost{1 / step.ratio->high, 1 / step.ratio->estimate, 1 / step.ratio->low};
    fmt::print("  {}  {}\n", commit, DescribeChange(cost));
    return cost;
  }

  std::optional<Interval> Directly(std::size_t earlier, std::size_t later) {
    return Measure(earlier, later, precision_, /*is_check=*/true).ratio;
  }

  int commits() const { return commits_; }
  int skipped() const { return skipped_; }

 private:
  bisect::Step Measure(std::size_t earlier, std::size_t later, double precision,
                       bool is_check = false) {
    const std::string& a = line_->at(earlier);
    const std::string& b = line_->at(later);
    // A check against the anchor must not be the very measurement that it checks.
    return journal_->Recall(a, b + (is_check ? " again" : ""),
                            [&] { return replay_->Measure(a, b, precision); });
  }

  bisect::CommitReplay* replay_;
  Journal* journal_;
  const std::vector<std::string>* line_;
  double precision_;
  std::size_t anchor_ = 0;
  int commits_ = 0;
  int skipped_ = 0;
};

void PrintConclusion(const Timeline& timeline, double least_step) {
  const TimelinePoint& first = timeline.points.front();
  const TimelinePoint& last = timeline.points.back();
  fmt::print("\n{}: {} {} from {} to {}\n", Printable(timeline.key), timeline.metric,
             FormatChange(last.ratio.estimate), ShortCommit(first.commit),
             ShortCommit(last.commit));
  for (const TimelineChange& change : timeline.changes)
    fmt::print("  {}\n", Describe(timeline, change));
  if (timeline.changes.empty())
    fmt::print("  No sudden or gradual change of more than {} was found.\n",
               FormatShare(least_step));
  const auto is_vague = [&](const TimelinePoint& point) {
    return point.ratio.high > point.ratio.estimate * (1 + least_step) + 1e-9;
  };
  if (const auto vague = std::count_if(timeline.points.begin(), timeline.points.end(), is_vague);
      vague > 0) {
    fmt::print(
        "  Noise may hide a step: at {}, the interval is wider than {}. Raise PEAKGATE_BUDGET, "
        "with --fresh.\n",
        FormatCount(vague, "commit"), FormatShare(least_step));
  }
}

}  // namespace

int RunHistory(const BuildChoice& build, const HistoryOptions& options) {
  std::optional<double> tolerance;
  if (!options.tolerance.empty()) tolerance = ParseTolerance(options.tolerance, "--tolerance");
  const bisect::ChosenTest chosen = bisect::ChooseTest(build, options.test);
  const Project project = ProjectCache().Open(chosen.suite);
  const std::string head = bisect::RequireHead(project);
  const Repository& repository = *project.repository;
  const std::vector<std::string> line =
      bisect::LineBetween(repository, bisect::ForkPointOf(repository, options.from, head), head);
  if (line.size() < 2)
    throw Error("--from \"{}\": HEAD has no commit since then", Printable(options.from));

  fmt::print("Running {} as the gate does\n", Printable(chosen.test));
  const bisect::GateRun gate = bisect::RunGate(chosen, "");
  const Result workload = bisect::ChooseWorkload(chosen, gate.results);
  bisect::CommitReplay replay(project, gate, workload, tolerance, {});
  const double precision = std::max(replay.tolerance() / 4, 1e-9);
  const fs::path stem =
      TimelineFolder(project.suite.build_dir) / HashText(project.suite.name + "\n" + workload.key);
  if (options.fresh) fs::remove(stem.native() + ".journal");
  Journal journal(stem.native() + ".journal", ContextOf(project, gate, precision));
  Replayer replayer(replay, journal, line, precision);
  const std::size_t anchor = replayer.FindAnchor();
  fmt::print("Comparing {} with the reference commit {}, for changes of more than {}\n",
             FormatCount(std::ssize(line), "commit"), ShortCommit(line[anchor]),
             FormatShare(replay.tolerance()));
  Timeline timeline = Survey(
      {.last = anchor,
       .least_step = replay.tolerance(),
       .most_builds = static_cast<std::size_t>(options.max_builds)},
      {.against_anchor = [&](std::size_t position) { return replayer.AgainstAnchor(position); },
       .directly = [&](std::size_t earlier,
                       std::size_t later) { return replayer.Directly(earlier, later); }});
  if (timeline.points.size() < 2)
    throw Error("only the reference commit could be measured; the reasons are above");

  timeline.suite = project.suite.name;
  timeline.key = workload.key;
  timeline.metric = replay.metric().is_inverse ? "time per item" : replay.metric().name;
  for (TimelinePoint& point : timeline.points) {
    point.commit = line[point.position];
    point.subject = SubjectOf(repository, point.commit);
  }
  WriteTimeline(stem.native() + ".json", timeline);
  PrintConclusion(timeline, replay.tolerance());
  fmt::print(
      "\nTried {} of {}, {} in this run, and skipped {}. To see the curve:\n  peakgate report "
      "--build-dir {} --format html --output report.html\n",
      replayer.commits(), FormatCount(std::ssize(line), "commit"), replay.commits_built(),
      replayer.skipped(), ShellQuote(build.build_dir.native()));
  return kExitFine;
}

}  // namespace peakgate::history

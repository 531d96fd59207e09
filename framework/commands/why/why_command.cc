#include "commands/why/why_command.h"

#include <fmt/format.h>

#include <algorithm>

#include "commands/bisect/commit_replay.h"
#include "commands/bisect/start.h"
#include "commands/why/answer_text.h"
#include "commands/why/hunk_hints.h"
#include "commands/why/patch.h"
#include "commands/why/versions.h"
#include "core/settings/values.h"
#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "sides/changes/lock_files.h"

namespace peakgate::why {
namespace {

class HunkDifferences final : public Differences {
 public:
  // The first two must outlive it.
  HunkDifferences(const Hunks& hunks, bisect::CommitReplay& replay, std::string commit,
                  const Result& workload)
      : hunks_(&hunks),
        replay_(&replay),
        commit_(std::move(commit)),
        list_(DifferencesOf(hunks, workload.findings)) {}

  const std::vector<Difference>& list() const override { return list_; }

  Step Judge(const Variant& variant, double tolerance) override {
    return replay_->CompareEdited(commit_, EditsOf(variant), tolerance, std::nullopt);
  }

  Step Measure(const Variant& variant, double precision) override {
    return replay_->CompareEdited(commit_, EditsOf(variant), replay_->tolerance(), precision);
  }

 private:
  TreeEdits EditsOf(const Variant& variant) const {
    return variant.is_fast_side ? TreeEdits() : hunks_->EditsWithout(variant.undone);
  }

  const Hunks* hunks_;
  bisect::CommitReplay* replay_;
  std::string commit_;
  std::vector<Difference> list_;
};

struct HunkSearch {
  Hunks hunks;
  std::vector<Difference> differences;
  SearchOptions options;
  Answer answer;
};

// The rebuild's own steps would drown the search's, so only a long one shows that it is alive.
void ShowSlowBuild(const std::string& line) {
  if (!MatchesFilter(line, "Checking out *:Configuring *:Building *:Built *"))
    bisect::ShowBuildProgress(line);
}

// Empty unless all are lines.
std::string NameOfFix(const Hunks& hunks, const Subset& undone) {
  std::int64_t lines = 0;
  for (const std::size_t index : undone) {
    const Hunk& hunk = hunks.list()[index];
    if (hunk.kind != Hunk::Kind::kLines) return "";
    lines += std::max(std::count(hunk.added.begin(), hunk.added.end(), '\n'),
                      std::count(hunk.removed.begin(), hunk.removed.end(), '\n'));
  }
  return lines == 1 ? "this line" : "these " + FormatCount(lines, "line");
}

bool UndoesLockFile(const Hunks& hunks, const Subset& undone) {
  return std::ranges::any_of(
      undone, [&](std::size_t index) { return IsLockFile(hunks.list()[index].file); });
}

}  // namespace

int RunWhy(const BuildChoice& build, const WhyOptions& options,
           const LockFileSearch& search_packages) {
  std::optional<double> tolerance;
  if (!options.tolerance.empty()) tolerance = ParseTolerance(options.tolerance, "--tolerance");
  if (!options.patch.empty()) RequirePlaceForPatch(options.patch);
  const bisect::ChosenTest chosen = bisect::ChooseTest(build, options.test);
  const Project project = ProjectCache().Open(chosen.suite);
  const std::string head = bisect::RequireHead(project);
  std::string from;
  if (!options.from.empty()) from = bisect::ForkPointOf(*project.repository, options.from, head);

  PrintProgress(fmt::format("Running {} as the gate does", Printable(chosen.test)));
  const bisect::GateRun gate = bisect::RunGate(chosen, from);
  const Result workload = bisect::ChooseWorkload(chosen, gate.results);
  if (from.empty()) from = bisect::BaselineOf(*project.repository, workload);

  const Staging scratch(CacheRoot(project.settings.cache));
  const Versions versions = VersionsSince(project, from, scratch.path() / "old");
  bisect::CommitReplay replay(project, gate, workload, tolerance, ShowSlowBuild);
  if (!bisect::FailsByItsTest(workload)) replay.ShareTestFiles(from);
  const auto search_hunks = [&] {
    Versions searched = versions;
    const std::set<std::string> shared = replay.SharedNames(from);
    for (const std::string& name : shared) searched.names.erase(name);
    Hunks hunks(searched, scratch.path() / "files");
    HunkDifferences differences(hunks, replay, from, workload);
    PrintProgress(fmt::format("Searching {} since {} for the slowdown of {}; {} is allowed",
                              FormatCount(std::ssize(hunks.list()), "hunk"), ShortCommit(from),
                              Printable(workload.key), FormatShare(replay.tolerance())));
    const Suite& suite = project.suite;
    const SearchOptions search{
        .tolerance = replay.tolerance(),
        .max_builds = options.max_builds,
        .is_complete = true,
        .journal = suite.build_dir / "peakgate/why" /
                   HashText(fmt::format("{}\n{}\n{}", suite.name, workload.key, shared.size())),
        .context = bisect::ContextOf(project, gate) + from + HashOfEdits(hunks.EditsWithout({})),
        .progress = PrintProgress};
    const Answer answer = Search(differences, search);
    return HunkSearch{std::move(hunks), differences.list(), search, answer};
  };
  const bool has_failed = workload.verdict == Verdict::kFail && !tolerance;
  HunkSearch last = search_hunks();
  while (last.answer.kind == Answer::Kind::kNotSlower && has_failed &&
         replay.ShareMoreOfTodays(from)) {
    try {
      last = search_hunks();
    } catch (const Error& error) {
      PrintProgress(fmt::format("That cannot be searched: {}", error.what()));
    }
  }
  const auto& [hunks, differences, search, answer] = last;

  fmt::print("\n{}", DescribeAnswer(
                         answer, differences,
                         {.difference = "hunk",
                          .build = "build",
                          .fast_side = ShortCommit(from),
                          .fix = answer.fix ? NameOfFix(hunks, answer.fix->undone) : "",
                          .elsewhere = "Built from the same sources in the cache, it is fast. Look "
                                       "for an ignored file, or a stale build folder."}));
  if (answer.fix) {
    HandOverPatch(hunks.PatchThatUndoes(answer.fix->undone), options.patch,
                  project.repository->Root());
    // A file is often kept out of git for a secret, and this may be a public log.
    Subset shown = answer.fix->undone;
    std::erase_if(shown, [&](std::size_t index) {
      return versions.untracked.contains(last.hunks.list()[index].file);
    });
    ShowChangedLines(hunks.PatchThatUndoes(shown));
    if (UndoesLockFile(hunks, answer.fix->undone) && !answer.is_out_of_builds)
      search_packages(replay, from, hunks.EditsWithout(answer.fix->undone), search);
  }
  if (answer.kind != Answer::Kind::kNotSlower) return ExitStatusOf(answer);
  fmt::print("  {:<10}Both had today's untracked inputs, compiler, libraries and variables.\n",
             "note");
  if (!has_failed) return ExitStatusOf(answer);
  fmt::print(
      "\nYet the test has just failed. Either the slowdown comes and goes, or it lies in one "
      "of those. The test said:\n{}\n",
      MessageOf(workload));
  return kExitFailure;
}

}  // namespace peakgate::why

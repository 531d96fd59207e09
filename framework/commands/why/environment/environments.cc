#include "commands/why/environment/environments.h"

#include <fmt/format.h>

#include "commands/compare/shell_commands.h"
#include "commands/why/answer_text.h"
#include "commands/why/environment/mixtures.h"
#include "core/system/content_hash.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "machine/lock/machine_lock.h"
#include "subjects/command/command_subject.h"
#include "subjects/command/pattern.h"

namespace peakgate::why {
namespace {

std::string WhereElseToLook(const Swaps& swaps) {
  if (swaps.unswapped.empty()) return "Look at what else the two commands do, and at their inputs.";
  return fmt::format("It could not swap {}.", Join(swaps.unswapped, ", nor "));
}

Answer SearchEnvironments(Mixtures& mixtures, const std::string& fast_side, SearchOptions options) {
  constexpr double kNearlyAll = 0.8;
  const Swaps& swaps = mixtures.swaps();
  PrintProgress(fmt::format(
      "Searching {} in variables, libraries and packages{}; {} is allowed",
      FormatCount(std::ssize(swaps.list), "difference"),
      swaps.unused_packages == 0
          ? ""
          : fmt::format(", without {}", FormatCount(swaps.unused_packages, "unused package")),
      FormatShare(options.tolerance)));
  options.context += mixtures.Context();
  options.progress = PrintProgress;
  Answer answer = Search(mixtures, options);
  fmt::print("\n{}", DescribeAnswer(answer, mixtures.list(),
                                    {.difference = "difference",
                                     .build = "trial",
                                     .fast_side = fast_side,
                                     .elsewhere = WhereElseToLook(swaps)}));
  if (!answer.fix) return answer;
  if (answer.fix->share < kNearlyAll && !swaps.unswapped.empty())
    fmt::print("  {:<10}{}\n", "the rest", WhereElseToLook(swaps));
  std::string label = "fix";
  for (const std::size_t index : answer.fix->undone) {
    for (const std::string& fix : swaps.list[index].fixes)
      fmt::print("  {:<10}{}\n", std::exchange(label, ""), fix);
  }
  return answer;
}

}  // namespace

void SearchPackages(bisect::CommitReplay& replay, const std::string& commit, const TreeEdits& fix,
                    SearchOptions options) try {
  options.is_complete = false;
  options.journal += "-packages";
  replay.WithEdited(commit, fix, [&](Assertion& assertion, const Side& fixed) {
    const Staging scratch(CacheRoot(assertion.project.settings.cache));
    const OldProgram& program = *fixed.old_program;
    Mixtures mixtures(assertion, fixed, assertion.subject->Today(),
                      {{RealPath(program.tree.root), RealPath(program.today.root)}},
                      scratch.path());
    if (mixtures.list().empty()) return;
    PrintProgress("\nThat undoes a lock file, so the search goes on among what is installed.");
    if (SearchEnvironments(mixtures, "the patched tree", options).fix)
      fmt::print("  {:<10}{}\n", "", "Then pin that in the lock file.");
  });
} catch (const Error& error) {
  // The answer about the hunks stands.
  fmt::print("\nThe packages could not be searched: {}\n", Printable(error.what()));
}

int RunWhyOfCommands(const CompareOptions& commands, int max_builds) {
  auto [old_command, new_command] = ShellCommandsOf(commands);
  Assertion assertion = AssertionOfCommand("", commands);
  const fs::path cache = CacheRoot(assertion.project.settings.cache);
  const Staging scratch(cache);
  // The subject may run it before the search does.
  AddAudit(BytecodeIn(scratch.path()), new_command.variables);
  CommandSubject subject(assertion.project, new_command, PatternOf(assertion.project.suite));
  assertion.subject = &subject;
  const std::optional<FileLock> lock = LockMachine();
  PrintProgress("Running both commands, to see what they use");
  subject.ChooseRow("");
  Mixtures mixtures(assertion, {"old", old_command}, subject.Today(), {}, scratch.path());
  mixtures.UseCpuTimes([&](const Side& side) { return subject.TakeCpuTimes(side); });

  const std::string key = HashText(Join({fs::current_path(), commands.old_path, commands.new_path,
                                         commands.rate, commands.cost, commands.reset},
                                        "\n"));
  const double tolerance = assertion.evidence.tolerance;
  return ExitStatusOf(SearchEnvironments(mixtures, "the old command",
                                         {.tolerance = tolerance,
                                          .max_builds = max_builds,
                                          .journal = cache / kJournalsFolder / key,
                                          .context = FormatShare(tolerance)}));
}

}  // namespace peakgate::why

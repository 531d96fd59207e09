#include "commands/bisect/conclusion.h"

#include <fmt/format.h>

#include <cmath>

#include "core/system/text.h"

namespace peakgate::bisect {
namespace {

constexpr std::size_t kMostNamed = 20;

std::string TitleOf(const Repository& repository, const std::string& commit) {
  const std::optional<std::string> parent = repository.FirstParent(commit);
  if (!parent || !repository.HasCommit(*parent)) return commit.substr(0, 10);
  for (const CommitTitle& title :
       repository.ChangesSince(*parent, commit, {}, kMostNamed).commits) {
    if (title.id == commit) return fmt::format("{:.10} {}", commit, title.subject);
  }
  return commit.substr(0, 10);
}

std::string Headline(const Culprit& culprit, const std::string& title, double tolerance) {
  switch (culprit.kind) {
    case Culprit::Kind::kCommit:
      return fmt::format("The first slow commit is {}", title);
    case Culprit::Kind::kMerge:
      return fmt::format("The first slow commit is the merge {}", title);
    case Culprit::Kind::kRange:
      return fmt::format(
          "The slowdown lies in these {}; the last is slow, and the others {}.",
          FormatCount(std::ssize(culprit.suspects), "commit"),
          culprit.out_of_steps ? "were not judged within --max-steps" : "could not be judged");
    case Culprit::Kind::kGradual:
      return fmt::format("The slowdown is gradual: smaller steps add up to over {} at {}",
                         FormatShare(tolerance), title);
    case Culprit::Kind::kUnconfirmed:
      return fmt::format("The first slow commit seems to be {}", title);
    case Culprit::Kind::kNotReproduced:
      break;
  }
  return fmt::format("No commit was found: rebuilt and measured again, {:.10} is not slow.",
                     culprit.suspects.back());
}

std::string Advice(const Culprit& culprit) {
  switch (culprit.kind) {
    case Culprit::Kind::kCommit:
      return "";
    case Culprit::Kind::kMerge:
      return culprit.unjudged_branch.empty()
                 ? "Neither branch is slow alone: look at how their changes interact, and at the "
                   "merge's own edits."
                 : fmt::format("The merged branch could not be judged: {}",
                               culprit.unjudged_branch);
    case Culprit::Kind::kRange:
      return culprit.out_of_steps
                 ? "Raise --max-steps; what was built is cached."
                 : "The steps above say why. If they were inconclusive near the tolerance, the "
                   "slowdown may be gradual.";
    case Culprit::Kind::kGradual:
      return "This step alone is within the tolerance. A lower --tolerance finds an earlier one.";
    case Culprit::Kind::kUnconfirmed:
      return "The comparison with its parent was inconclusive. A larger PEAKGATE_BUDGET may settle "
             "it.";
    case Culprit::Kind::kNotReproduced:
      break;
  }
  return "Look for an untracked file or a stale option in the build folder, or a slowdown that "
         "comes and goes.";
}

}  // namespace

std::string DescribeStep(const Step& step) {
  std::vector<std::string> parts;
  if (step.ratio) {
    parts.push_back(FormatChange(step.ratio->estimate));
    if (std::isfinite(step.ratio->high)) {
      parts.back() += fmt::format(" (99% interval {} to {})", FormatChange(step.ratio->low),
                                  FormatChange(step.ratio->high));
    }
  }
  if (!step.why_unknown.empty()) parts.push_back(Printable(step.why_unknown));
  return Join(parts, "; ");
}

std::string NameFiles(std::vector<std::string> files) {
  if (files.empty()) return "none";
  if (files.size() <= kMostNamed) return Printable(Join(files, ", "));
  const std::size_t more = files.size() - kMostNamed;
  files.resize(kMostNamed);
  return fmt::format("{} and {} more", Printable(Join(files, ", ")), more);
}

std::string DescribeCulprit(const Repository& repository, const Culprit& culprit,
                            const fs::path& store, double tolerance) {
  const std::string& slow = culprit.suspects.back();
  std::string text = Headline(culprit, TitleOf(repository, slow), tolerance) + "\n";
  const auto add = [&](const char* label, const std::string& line) {
    if (!line.empty()) text += fmt::format("  {:<10}{}\n", label, line);
  };
  if (culprit.kind != Culprit::Kind::kNotReproduced) {
    const std::size_t count = culprit.suspects.size();
    for (std::size_t i = 0; count > 1 && i < count; ++i) {
      if (i < kMostNamed || i + 1 == count) {
        add("suspect", TitleOf(repository, culprit.suspects[i]));
      } else if (i == kMostNamed) {
        add("", fmt::format("and {} more", count - kMostNamed - 1));
      }
    }
    add("step", fmt::format("from {:.10}: {}", culprit.last_fast, DescribeStep(culprit.step)));
    add("files", NameFiles(repository.ChangesSince(culprit.last_fast, slow, store, 0).files));
  }
  for (const std::string& merge : culprit.merges) add("merged by", TitleOf(repository, merge));
  add("note", Printable(Advice(culprit)));
  return text;
}

}  // namespace peakgate::bisect

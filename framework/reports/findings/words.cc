#include <algorithm>
#include <cmath>

#include "core/system/encoding.h"
#include "reports/findings/parts.h"

namespace peakgate {
namespace {

struct WordsOfGroup {
  FindingId id;

  Words operator()(const cause::OfGap& cause) const { return WordGap(id, cause); }
  Words operator()(const cause::OfCode& cause) const { return WordCode(cause); }
  Words operator()(const cause::OfHost& cause) const { return WordHost(cause); }
  Words operator()(const cause::OfGpuAccess& cause) const { return WordGpuAccess(cause); }
  Words operator()(const cause::OfGpuHealth& cause) const { return WordGpuHealth(cause); }
  Words operator()(const cause::OfSlowdown& cause) const { return WordSlowdown(cause); }
};

std::string PrintableLines(std::vector<std::string> lines) {
  for (std::string& line : lines) line = Printable(line);
  return Join(lines, "\n");
}

const char* WhatStopped(SearchStep step) {
  switch (step) {
    case SearchStep::kWhole:
      break;
    case SearchStep::kLoad:
      return "The machine's load could not be read";
    case SearchStep::kCommits:
      return "The commits since the baseline could not be listed";
    case SearchStep::kEnvironment:
      return "The environment could not be compared";
    case SearchStep::kTodaysEnvironment:
      return "The baseline could not be run in today's environment";
    case SearchStep::kSharedCause:
      return "Checking for a cause shared with earlier failures stopped";
    case SearchStep::kProfile:
      return "The workload could not be profiled, so the findings cover the whole program";
    case SearchStep::kProfiles:
      return "The old and new versions could not be profiled";
    case SearchStep::kFunctions:
      return "The slower functions could not be identified";
    case SearchStep::kBuilds:
      return "The two builds could not be compared";
    case SearchStep::kKernels:
      return "The old and new GPU kernels could not be compared";
    case SearchStep::kThreads:
      return "A trial run with fewer threads gave no result";
    case SearchStep::kCounts:
      return "The instructions and allocations of the two versions could not be counted";
    case SearchStep::kLoop:
      return "The hot loop could not be examined";
    case SearchStep::kDenormals:
      return "A trial run with denormal numbers flushed gave no result";
  }
  return "The search for causes stopped";
}

// A mean over calls need not be whole.
std::string FormatMean(double count) {
  return fmt::format("{:.{}f}", count, count < 100 && count != std::round(count) ? 2 : 0);
}

template <typename Cause>
const Cause* SlowdownCauseOf(const Finding& finding) {
  return std::get_if<Cause>(std::get_if<cause::OfSlowdown>(&finding.cause));
}

bool BlamesPackage(const Finding& finding) {
  using Part = cause::ChangedEnvironment::Part;
  const auto* cause = SlowdownCauseOf<cause::ChangedEnvironment>(finding);
  return cause != nullptr &&
         (cause->part == Part::kInPackages || cause->part == Part::kOnlyPackages);
}

}  // namespace

ResultFinding Worded(const Finding& finding) {
  const Words words = std::visit(WordsOfGroup{finding.id}, finding.cause);
  return {.id = NameOf(finding.id),
          .serious = finding.severity == Severity::kSerious,
          .likelihood = finding.likelihood,
          .cause = PrintableLines(words.cause),
          .fix = PrintableLines(words.fix),
          .waiver = finding.waiver};
}

std::vector<ResultFinding> Worded(const Findings& findings) {
  std::vector<ResultFinding> worded;
  worded.reserve(findings.size());
  const bool blames_package = std::ranges::any_of(findings, BlamesPackage);
  for (const Finding& finding : findings) {
    worded.push_back(Worded(finding));
    // The function then only shows where the package is used.
    const auto* function = SlowdownCauseOf<cause::SlowerFunction>(finding);
    if (blames_package && function != nullptr && !function->source_has_changed)
      worded.back().fix.clear();
  }
  return worded;
}

std::string DescribeStop(const StoppedStep& stop) {
  return fmt::format("{}: {}.", WhatStopped(stop.step), stop.error);
}

std::string DescribeWork(const CountedWork& work) {
  std::vector<std::string> lines;
  if (work.HasRisen()) {
    lines.emplace_back("It does more work:");
  } else if (work.before.instructions && work.after.instructions) {
    constexpr double kSameWork = 1.05;
    const bool is_same = *work.after.instructions <= kSameWork * *work.before.instructions;
    lines.emplace_back(is_same
                           ? "Its first calls do the same work. It has got slower, or grows later:"
                           : "It does more work, and does it more slowly:");
  }
  const auto add = [&](std::optional<double> WorkCounts::*count, std::string (*format)(double),
                       std::string_view noun) {
    const std::optional<double> old_count = work.before.*count;
    const std::optional<double> new_count = work.after.*count;
    if (!old_count || !new_count) return;
    // Allocations are worth telling also where there are none.
    if (*old_count + *new_count == 0 && count != &WorkCounts::allocations) return;
    const std::string was = format(*old_count);
    const std::string is = format(*new_count);
    lines.push_back(fmt::format("{}{}, {}", is, is == "1" ? noun.substr(0, noun.size() - 1) : noun,
                                was == is ? "as before" : "against " + was));
  };
  add(&WorkCounts::instructions, FormatMean, " instructions");
  add(&WorkCounts::allocations, FormatMean, " allocations");
  add(&WorkCounts::allocated_bytes, FormatBytes, " allocated");
  add(&WorkCounts::cpu_seconds, FormatSeconds, " of CPU time");
  add(&WorkCounts::page_faults, FormatMean, " page faults");
  return Join(lines, "\n");
}

std::string CappedLines(std::vector<std::string> lines, std::size_t count, std::size_t most) {
  constexpr std::size_t kMostLineBytes = 200;
  lines.resize(std::min(lines.size(), most));
  for (std::string& line : lines) {
    if (line.size() > kMostLineBytes) line = std::string(ClipUtf8(line, kMostLineBytes)) + "...";
  }
  if (count > lines.size()) lines.push_back(fmt::format("and {} more", count - lines.size()));
  return PrintableLines(std::move(lines));
}

std::string DescribeChanges(const std::vector<Difference>& changes) {
  constexpr std::size_t kMostChanges = 12;
  std::vector<std::string> lines;
  lines.reserve(changes.size());
  for (const Difference& change : changes) lines.push_back(change.text);
  return CappedLines(std::move(lines), changes.size(), kMostChanges);
}

std::string ListInWords(const std::vector<std::string>& items, int count) {
  if (count > std::ssize(items)) {
    return fmt::format("{} and {} more", Join(items, ", "), count - std::ssize(items));
  }
  if (items.size() < 2) return Join(items, "");
  return fmt::format("{} and {}", Join({items.begin(), items.end() - 1}, ", "), items.back());
}

}  // namespace peakgate

#include "core/results/result.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/system/text.h"

namespace peakgate {
namespace {

constexpr std::array kVerdictNames = {"pass",         "fail",        "improved",
                                      "inconclusive", "no-baseline", "skipped"};

// Keeps line breaks, and no other control character.
std::string Indented(const std::string& text, std::size_t indent) {
  std::vector<std::string> lines = Split(text, '\n');
  for (std::string& line : lines) line = Printable(line);
  return Join(lines, fmt::format("\n{:{}}", "", indent));
}

}  // namespace

const char* NameOf(Verdict verdict) { return kVerdictNames.at(static_cast<std::size_t>(verdict)); }

std::optional<Verdict> VerdictNamed(std::string_view name) {
  for (std::size_t i = 0; i < kVerdictNames.size(); ++i) {
    if (name == kVerdictNames[i]) return static_cast<Verdict>(i);
  }
  return std::nullopt;
}

bool IsJudged(Verdict verdict) {
  return verdict == Verdict::kPass || verdict == Verdict::kFail || verdict == Verdict::kImproved;
}

std::vector<Detail> DetailsOf(const ResultFinding& finding) {
  std::string cause = finding.cause;
  cause.insert(std::min(cause.find('\n'), cause.size()), fmt::format("  [{}]", finding.id));
  std::vector<Detail> details = {{finding.serious ? "cause" : "maybe", cause}};
  if (!finding.waiver.empty()) details.push_back({"waived", finding.waiver});
  if (!finding.fix.empty()) details.push_back({"fix", finding.fix});
  return details;
}

std::string MessageOf(const Result& result) {
  constexpr std::size_t kTextColumn = 12;
  std::string message = Indented(result.summary, 2);
  for (const Detail& detail : result.details) {
    message +=
        fmt::format("\n  {:<9} {}", Printable(detail.label), Indented(detail.text, kTextColumn));
  }
  return message;
}

}  // namespace peakgate

#include "causes/costlier_functions.h"

#include <algorithm>
#include <map>
#include "causes/side_profile.h"
#include "core/system/text.h"

namespace peakgate {
namespace {

constexpr std::size_t kMostFunctions = 5;
constexpr std::size_t kMostLines = 4;

// A function, or one that is inlined into it.
struct Contribution {
  double amount = 0;
  std::map<std::string, double> by_line;  // "src/parse.cc:42"
  fs::path file;                          // its binary
};

using Contributions = std::map<std::string, Contribution>;

Contributions ContributionsOf(const Assertion& assertion, const Side& side,
                              const SourceChanges& changes, bool wants_inlined) {
  // Each address takes a walk through its unit's debug information.
  constexpr std::size_t kMostAddresses = 300;
  constexpr Seconds kTraceTime{0.05};  // where it is sampled
  Symbols symbols;
  const SideProfile profile = ProfileSide(assertion, side, kTraceTime, {}, symbols);
  std::map<std::pair<fs::path, std::uint64_t>, std::optional<SourceLine>> sources;
  Contributions all;
  for (const Hotspot& hotspot : profile.hotspots) {
    const CodePlace& place = hotspot.frames[hotspot.owner_frame];
    const std::pair key(place.file, place.address);
    if (!sources.contains(key) && sources.size() < kMostAddresses)
      sources[key] = symbols.SourceAt(place.file, place.address);
    const std::optional<SourceLine> source = sources.contains(key) ? sources[key] : std::nullopt;
    const bool is_inlined = wants_inlined && source && !source->inlined.empty() &&
                            !source->inlined.ends_with("operator()");
    Contribution& function = all[is_inlined ? source->inlined : hotspot.owner];
    const double amount = hotspot.share * profile.seen.amount;
    function.amount += amount;
    if (place.is_own) function.file = place.file;
    if (source)
      function
          .by_line[fmt::format("{}:{}", SourceName(source->file, changes.root), source->line)] +=
          amount;
  }
  return all;
}

// " (src/parse.cc:42, src/parse.cc:57)", the largest first, or without debug information "
// (libparse.so)"
std::string WhereIs(const Contribution& function) {
  std::vector<std::pair<std::string, double>> lines(function.by_line.begin(),
                                                    function.by_line.end());
  std::stable_sort(lines.begin(), lines.end(),
                   [](const auto& a, const auto& b) { return a.second > b.second; });
  std::vector<std::string> names;
  for (const auto& [line, amount] : lines) {
    if (names.size() < kMostLines) names.push_back(line);
  }
  if (names.empty() && !function.file.empty()) names.push_back(function.file.filename());
  return names.empty() ? "" : fmt::format(" ({})", Join(names, ", "));
}

}  // namespace

Findings FindCostlierFunctions(const Assertion& assertion, const Side* old_side,
                               const SourceChanges& changes) {
  constexpr double kLeastPart = 0.05;
  const MetricDescriptor& metric = assertion.subject->metric();
  // Instructions have too many addresses for all to be looked up.
  const bool wants_inlined = &metric != &DescriptorOf(Metric::kInstructions);
  Contributions before;
  if (old_side != nullptr) before = ContributionsOf(assertion, *old_side, changes, wants_inlined);
  const Contributions after =
      ContributionsOf(assertion, assertion.subject->Today(), changes, wants_inlined);
  std::multimap<double, std::string, std::greater<>> by_gain;
  double total = 0;
  for (const auto& [name, function] : after) {
    const double gain = function.amount - before[name].amount;
    by_gain.emplace(gain, name);
    total += std::max(gain, 0.0);
  }
  std::vector<std::string> lines;
  bool lacks_lines = false;
  for (const auto& [gain, name] : by_gain) {
    if (lines.size() == kMostFunctions || gain <= kLeastPart * total) break;
    const Contribution& function = after.at(name);
    const double old_amount = before[name].amount;
    std::string line =
        fmt::format("{}{}: {}", name, WhereIs(function), metric.format(function.amount));
    if (old_side != nullptr)
      line += ", up from " + (old_amount > 0 ? metric.format(old_amount) : "none");
    lines.push_back(Printable(line));
    lacks_lines |= function.by_line.empty() && !function.file.empty();
  }
  if (lines.empty()) return {};
  std::vector<std::string> fixes;
  if (!changes.commit.empty()) fixes.push_back("See what changed: git diff " + changes.commit);
  if (lacks_lines) fixes.emplace_back("To see the source line, build with -g and do not strip.");
  return {{.id = FindingId::kCostlierFunction,
           .likelihood = likelihood::kProven,
           .evidence = Join(lines, "\n"),
           .fix = Join(fixes, "\n")}};
}

}  // namespace peakgate

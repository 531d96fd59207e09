#include "causes/slower_functions.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/system/error.h"
#include "core/system/text.h"
#include "diagnosis/binaries/code_shape.h"

namespace peakgate {
namespace {

constexpr std::uint64_t kCacheLineBytes = 64;
constexpr double kMostForAlignment = 3;
// The same for all, so that they stay in the order of their gains.
constexpr double kSlowerFunctionLikelihood = 0.8;

bool HaveSameInstructions(const CodePlace& a, const CodePlace& b) {
  if (a.function.size == 0 || b.function.size == 0) return false;
  try {
    const auto shape = CodeShape(a.file, a.function.address, a.function.size);
    return shape && shape == CodeShape(b.file, b.function.address, b.function.size);
  } catch (const Error&) {
    return false;  // then nothing is claimed
  }
}

bool StartsElsewhereInItsLine(const CodePlace& a, const CodePlace& b) {
  return (a.function.address - b.function.address) % kCacheLineBytes != 0;
}

// A caller that changed may ask for more work, and no alignment makes code many times slower.
bool OnlyMoved(const Gain& gain) {
  if (gain.old_hotspot == nullptr || gain.new_hotspot->asleep ||
      gain.new_seconds > kMostForAlignment * gain.old_seconds) {
    return false;
  }
  const std::vector<CodePlace>& before = gain.old_hotspot->frames;
  const std::vector<CodePlace>& after = gain.new_hotspot->frames;
  return StartsElsewhereInItsLine(before[0], after[0]) &&
         std::equal(before.begin(), before.end(), after.begin(), after.end(), HaveSameInstructions);
}

// "Checksum (src/sum.cc:42)", or without debug information "Checksum (libengine.so)"
std::string DescribeFunction(const Gain& gain, const SourceChanges& changes) {
  const CodePlace& owner = gain.new_hotspot->frames[gain.new_hotspot->owner_frame];
  if (gain.source && owner.is_own) {
    const std::string line =
        fmt::format("{}:{}", SourceName(gain.source->file, changes.root), gain.source->line);
    if (gain.source->inlined.empty()) return fmt::format("{} ({})", gain.function, line);
    return fmt::format("{}, with {} ({}) inlined,", gain.function, gain.source->inlined, line);
  }
  if (!owner.is_own || owner.function.name.empty()) return gain.function;
  return fmt::format("{} ({})", gain.function, owner.file.filename().string());
}

std::string AsSentence(std::string text) {
  // A function's own name keeps its case.
  if (text.starts_with(kWorkloadBody) || text.starts_with("code without symbols") ||
      text.starts_with("an OpenMP")) {
    text[0] = static_cast<char>(text[0] - 'a' + 'A');
  }
  return Printable(text);
}

std::string HowToSeeTheChange(const Gain& gain, const SourceChanges& changes) {
  const bool is_own = gain.new_hotspot->frames[gain.new_hotspot->owner_frame].is_own;
  if (changes.commit.empty() && !is_own) {
    return "See what changed in the code that calls it, or in its library.";
  }
  std::string fix = changes.commit.empty() ? "See what changed in it."
                                           : "See what changed: git diff " + changes.commit;
  if (!gain.source) {
    return is_own ? fix + "\nTo see the source line, build with -g and do not strip." : fix;
  }
  const std::string file = SourceName(gain.source->file, changes.root);
  if (std::find(changes.files.begin(), changes.files.end(), file) == changes.files.end())
    return fix;
  return fmt::format("{} -- {}", fix, Printable(ShellQuote(":/" + file)));
}

Finding SlowerFunction(const Gain& gain, double part, const std::string& unit,
                       const SourceChanges& changes) {
  std::string text = fmt::format(
      "{} takes {} of {}, and {}: about {} of the slowdown.", DescribeFunction(gain, changes),
      FormatSeconds(gain.new_seconds), unit,
      gain.old_seconds > 0 ? "took " + FormatSeconds(gain.old_seconds) : "was not seen before",
      FormatShare(part));
  const CodePlace& innermost = gain.new_hotspot->frames.front();
  if (!gain.inside.empty())
    text += fmt::format(" Most of the added time is spent {}.", gain.inside);
  if (innermost.function.name.empty() && (innermost.is_own || gain.inside.empty()) &&
      innermost.file.is_absolute()) {
    text += fmt::format(" The busiest function there is at {:#x}.", innermost.function.address);
  }
  if (gain.inside.empty() && gain.old_hotspot != nullptr &&
      HaveSameInstructions(gain.old_hotspot->frames.front(), innermost)) {
    text +=
        " Its machine code is unchanged, so look at its callers, its input data and its alignment.";
  }
  return {.id = FindingId::kSlowerFunction,
          .likelihood = kSlowerFunctionLikelihood,
          .evidence = AsSentence(text),
          .fix = HowToSeeTheChange(gain, changes)};
}

Finding CodeMoved(const Gain& gain, const SourceChanges& changes) {
  const CodePlace& before = gain.old_hotspot->frames.front();
  const CodePlace& after = gain.new_hotspot->frames.front();
  const std::string subject =
      gain.inside.empty() ? DescribeFunction(gain, changes)
                          : fmt::format("The code that {} runs {}", gain.function, gain.inside);
  return {
      .id = FindingId::kCodeMoved,
      .likelihood = kSlowerFunctionLikelihood,
      .evidence = AsSentence(
          fmt::format("{} has the same instructions as before, as do its callers, but it starts {} "
                      "bytes into a cache line, not {}. Its alignment alone can cost that much.",
                      subject, after.function.address % kCacheLineBytes,
                      before.function.address % kCacheLineBytes)),
      .fix = Printable(fmt::format("Build that code in {} with -falign-functions=64 (drop "
                                   "NO_ALIGN, or rebuild a prebuilt library), then record again.",
                                   after.file.filename().string()))};
}

// Where no one function tells, since a whole library has moved.
std::optional<Finding> MuchCodeMoved(const TimeUse& old_side, const TimeUse& new_side) {
  constexpr double kLeastShare = 0.2;
  std::map<std::string, const CodePlace*> before;
  for (const Hotspot& hotspot : old_side.hotspots) {
    if (!hotspot.frames.empty())
      before.emplace(hotspot.frames.front().function.name, &hotspot.frames.front());
  }
  before.erase("");
  std::map<std::string, bool> has_moved;
  const CodePlace* busiest = nullptr;
  double share = 0;
  for (const Hotspot& hotspot : new_side.hotspots) {
    if (hotspot.asleep || hotspot.frames.empty()) continue;
    const CodePlace& place = hotspot.frames.front();
    const auto old = before.find(place.function.name);
    if (old == before.end()) continue;
    const auto [known, is_new] = has_moved.try_emplace(old->first);
    if (is_new)
      known->second = StartsElsewhereInItsLine(*old->second, place) &&
                      HaveSameInstructions(*old->second, place);
    if (!known->second) continue;
    share += hotspot.share;
    if (busiest == nullptr) busiest = &place;
  }
  if (busiest == nullptr || share < kLeastShare ||
      new_side.seconds > kMostForAlignment * old_side.seconds)
    return std::nullopt;
  return Finding{.id = FindingId::kCodeMoved,
                 .severity = Severity::kNote,
                 .evidence = Printable(
                     fmt::format("The cause may be alignment: {} of the time is in functions, such "
                                 "as {}, that have the same "
                                 "instructions as before but start elsewhere in a cache line.",
                                 FormatShare(std::min(share, 1.0)), busiest->function.name)),
                 .fix =
                     "Build their library with -falign-functions=64, or link it as a shared one. "
                     "Then record again."};
}

}  // namespace

std::string SourceName(const fs::path& file, const fs::path& root) {
  if (root.empty() || !IsInside(file, root)) return file.string();
  return fs::weakly_canonical(file).lexically_relative(fs::weakly_canonical(root)).string();
}

Findings FindSlowerFunctions(const std::vector<Gain>& gains, const TimeUse& old_side,
                             const TimeUse& new_side, const SourceChanges& changes) {
  // Other functions may have got faster, so these can have gained more than the whole.
  double gained = 0;
  for (const Gain& gain : gains) gained += gain.new_seconds - gain.old_seconds;
  const double whole = std::max(gained, new_side.seconds - old_side.seconds);
  constexpr double kSteps = 20;
  double steps_left = kSteps;
  Findings findings;
  for (const Gain& gain : gains) {
    const double steps =
        std::min(std::round(kSteps * (gain.new_seconds - gain.old_seconds) / whole), steps_left);
    steps_left -= steps;
    if (OnlyMoved(gain)) findings.push_back(CodeMoved(gain, changes));
    findings.push_back(SlowerFunction(gain, steps / kSteps, new_side.unit, changes));
  }
  if (std::none_of(findings.begin(), findings.end(),
                   [](const Finding& one) { return one.id == FindingId::kCodeMoved; })) {
    if (const auto moved = MuchCodeMoved(old_side, new_side)) findings.push_back(*moved);
  }
  return findings;
}

}  // namespace peakgate

#include "causes/slower_functions.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "diagnosis/profiling/python_owners.h"
#include "elf/code_placement.h"

namespace peakgate {
namespace {

// The same for all, so that they stay in the order of their gains.
constexpr double kSlowerFunctionLikelihood = 0.8;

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

void Discount(std::vector<Gain>& gains, const std::function<double(const Gain&)>& seconds_of) {
  for (auto gain = gains.begin(); gain != gains.end();) {
    const double gained = gain->new_seconds - gain->old_seconds;
    const double taken = seconds_of(*gain);
    gain->new_seconds -= taken;
    // So few samples cannot tell a small rest from none.
    gain = taken > 0.7 * gained ? gains.erase(gain) : std::next(gain);
  }
}

cause::GainPlace PlaceInPython(const Gain& gain, const PythonFrame& frame,
                               const SourceChanges& changes) {
  if (!IsOwnPython(frame.file)) {
    return {.function =
                fmt::format("{} ({}:{})", frame.function, ShortPythonFile(frame.file), frame.line),
            .inside = gain.inside};
  }
  return {.function = frame.function,
          .is_own = true,
          .source = SourceLine{"", SourceName(frame.file, changes.root), frame.line},
          .inside = gain.inside};
}

cause::GainPlace PlaceOf(const Gain& gain, const SourceChanges& changes) {
  if (const auto& frame = gain.new_hotspot->python_owner)
    return PlaceInPython(gain, *frame, changes);
  const CodePlace& owner = gain.new_hotspot->frames[gain.new_hotspot->owner_frame];
  cause::GainPlace place{.function = gain.function,
                         .is_own = owner.is_own,
                         .source = gain.source,
                         .inside = gain.inside};
  if (place.source) place.source->file = SourceName(place.source->file, changes.root);
  if (owner.is_own && !owner.function.name.empty()) place.file = owner.file;
  return place;
}

Finding SlowerFunction(const Gain& gain, double part, const std::string& unit,
                       const SourceChanges& changes) {
  cause::SlowerFunction seen{PlaceOf(gain, changes), gain.old_seconds, gain.new_seconds, unit,
                             part};
  const CodePlace& innermost = gain.new_hotspot->frames.front();
  if (!gain.new_hotspot->python_owner && innermost.function.name.empty() &&
      (innermost.is_own || gain.inside.empty()) && innermost.file.is_absolute()) {
    seen.nameless_address = innermost.function.address;
  }
  seen.has_same_code = gain.inside.empty() && gain.old_hotspot != nullptr &&
                       HaveSameInstructions(gain.old_hotspot->frames.front(), innermost);
  seen.commit = changes.commit;
  seen.source_has_changed =
      seen.place.source && std::find(changes.files.begin(), changes.files.end(),
                                     seen.place.source->file.string()) != changes.files.end();
  return {.id = FindingId::kSlowerFunction, .likelihood = kSlowerFunctionLikelihood, .cause = seen};
}

Finding CodeMoved(const Gain& gain, const SourceChanges& changes) {
  const CodePlace& before = gain.old_hotspot->frames.front();
  const CodePlace& after = gain.new_hotspot->frames.front();
  return {.id = FindingId::kCodeMoved,
          .likelihood = kSlowerFunctionLikelihood,
          .cause = cause::MovedFunction{PlaceOf(gain, changes), after.file,
                                        before.function.address % kCacheLineBytes,
                                        after.function.address % kCacheLineBytes}};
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
    if (hotspot.asleep || hotspot.frames.empty() || hotspot.python_owner) continue;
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
                 .cause = cause::MovedLibrary{busiest->function.name, share}};
}

}  // namespace

std::string SourceName(const fs::path& file, const fs::path& root) {
  if (root.empty() || !IsInside(file, root)) return file.string();
  return fs::weakly_canonical(file).lexically_relative(fs::weakly_canonical(root)).string();
}

void DiscountMoves(double seconds, std::vector<Gain>& gains) {
  Discount(gains, [&](const Gain& gain) {
    const double taken =
        OnlyMoved(gain) ? std::min(seconds, gain.new_seconds - gain.old_seconds) : 0;
    seconds -= taken;
    return taken;
  });
}

void KeepLuckToMoves(double factor, std::vector<Gain>& gains) {
  Discount(gains, [&](const Gain& gain) {
    return OnlyMoved(gain) ? 0 : gain.new_seconds * (1 - 1 / factor);
  });
}

Findings FindSlowerFunctions(const std::vector<Gain>& gains, const TimeUse& old_side,
                             const TimeUse& new_side, bool may_be_of_layout,
                             const SourceChanges& changes) {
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
    if (may_be_of_layout && OnlyMoved(gain)) findings.push_back(CodeMoved(gain, changes));
    findings.push_back(SlowerFunction(gain, steps / kSteps, new_side.unit, changes));
  }
  if (may_be_of_layout && std::none_of(findings.begin(), findings.end(), [](const Finding& one) {
        return one.id == FindingId::kCodeMoved;
      })) {
    if (const auto moved = MuchCodeMoved(old_side, new_side)) findings.push_back(*moved);
  }
  return findings;
}

}  // namespace peakgate

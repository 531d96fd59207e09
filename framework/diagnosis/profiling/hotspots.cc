#include "diagnosis/profiling/hotspots.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "core/system/error.h"
#include "diagnosis/binaries/code_shape.h"
#include "diagnosis/profiling/python_owners.h"

namespace peakgate {
namespace {

bool IsBodyLoop(const CodePlace& place) {
  return place.function.name == "peakgate::internal::Repeat";
}

bool IsSampler(const CodePlace& place) {
  const std::string& name = place.function.name;
  return name.starts_with("peakgate::Sampler::") || name.starts_with("peakgate::DeviceTimer::") ||
         name == "peakgate::TraceWorkload";
}

// The standard library's templates and a sanitizer's runtime lie in the project's files, but are
// not its code. A callable is often inlined into the template that runs it, though.
bool CanOwn(const CodePlace& place) {
  const std::string& name = place.function.name;
  if (!place.is_own || name.empty()) return false;
  return name.ends_with("::_M_invoke") || name.ends_with("::_M_run") ||
         !(name.starts_with("std::") || name.starts_with("__"));
}

std::string FileNameOf(const CodePlace& place) {
  return place.file.empty() ? "generated code" : place.file.filename().string();
}

// The project's own extension module answers for its time itself.
bool IsOwnedByPython(const Hotspot& hotspot) {
  const auto below = std::span(hotspot.frames).first(CountFramesBelowPython(hotspot));
  return !hotspot.python.empty() &&
         std::none_of(below.begin(), below.end(),
                      [](const CodePlace& place) { return place.is_own; });
}

void NameOwner(Hotspot& hotspot) {
  const std::vector<CodePlace>& frames = hotspot.frames;
  const auto owner = std::find_if(frames.begin(), frames.end(), CanOwn);
  if (owner == frames.end()) {
    // A library's own thread, or a stripped program.
    const auto own = std::find_if(frames.begin(), frames.end(),
                                  [](const CodePlace& place) { return place.is_own; });
    hotspot.owner_frame = own == frames.end() ? 0 : static_cast<std::size_t>(own - frames.begin());
    hotspot.owner = NameWithFile(frames[hotspot.owner_frame]);
  } else {
    hotspot.owner_frame = static_cast<std::size_t>(owner - frames.begin());
    const bool is_body = IsBodyLoop(*owner) || (owner + 1 != frames.end() && IsBodyLoop(owner[1]) &&
                                                owner->function.name.ends_with("operator()"));
    hotspot.owner = is_body ? kWorkloadBody : owner->function.name;
  }
  if (hotspot.owner_frame > 0) {
    hotspot.inside = fmt::format("{}in {}", hotspot.asleep ? "waiting " : "",
                                 NameWithFile(frames[hotspot.owner_frame - 1]));
  } else if (hotspot.asleep) {
    hotspot.inside = "waiting";
  }
}

}  // namespace

std::string NameWithFile(const CodePlace& place) {
  const std::string& name = place.function.name;
  if (place.is_own) return name.empty() ? "code without symbols in " + FileNameOf(place) : name;
  return name.empty() ? FileNameOf(place) : fmt::format("{} ({})", name, FileNameOf(place));
}

std::string NameOfPlace(const CodePlace& place) {
  return IsBodyLoop(place) ? kWorkloadBody : NameWithFile(place);
}

bool HaveSameInstructions(const CodePlace& a, const CodePlace& b) {
  if (a.function.size == 0 || b.function.size == 0) return false;
  try {
    const auto shape = CodeShape(a.file, a.function.address, a.function.size);
    return shape && shape == CodeShape(b.file, b.function.address, b.function.size);
  } catch (const Error&) {
    return false;  // then nothing is claimed
  }
}

Function Symbols::FunctionAt(const fs::path& file, std::uint64_t address) {
  return files_.try_emplace(file, file).first->second.FunctionAt(address);
}

std::optional<SourceLine> Symbols::SourceAt(const fs::path& file, std::uint64_t address) {
  return files_.try_emplace(file, file).first->second.SourceAt(address);
}

std::vector<Hotspot> FindHotspots(const Trace& trace,
                                  const std::function<bool(const fs::path&)>& is_own,
                                  Symbols& symbols) {
  std::vector<bool> owned;
  owned.reserve(trace.files.size());
  for (const fs::path file : trace.files) {
    // The modules of a Python that was built in a home folder lie in no package's.
    owned.push_back(owned.empty() || (file.is_absolute() && is_own(file) &&
                                      file.parent_path().filename() != "lib-dynload"));
  }
  std::vector<Hotspot> hotspots;
  for (const TracedStack& stack : trace.stacks) {
    Hotspot hotspot{.asleep = stack.asleep, .share = stack.share, .python = stack.python};
    for (const Frame& frame : stack.frames) {
      const fs::path& file = trace.files[frame.file];
      const bool is_interpreter = stack.interpreter != 0 && frame.file == stack.interpreter;
      hotspot.frames.push_back({file, owned[frame.file] && !is_interpreter,
                                symbols.FunctionAt(file, frame.address), frame.address,
                                is_interpreter});
      if (IsBodyLoop(hotspot.frames.back())) break;
    }
    if (std::any_of(hotspot.frames.begin(), hotspot.frames.end(), IsSampler)) continue;
    (IsOwnedByPython(hotspot) ? NamePythonOwner : NameOwner)(hotspot);
    hotspots.push_back(std::move(hotspot));
  }
  std::sort(hotspots.begin(), hotspots.end(),
            [](const Hotspot& a, const Hotspot& b) { return a.share > b.share; });
  return hotspots;
}

}  // namespace peakgate

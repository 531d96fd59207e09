#include "causes/side_profile.h"

#include <algorithm>
#include <map>
#include <utility>
#include "core/system/error.h"
#include "diagnosis/program.h"
#include "elf/libraries.h"

namespace peakgate {
namespace {

std::vector<HotSpot> RunningFunctionsOf(const SideProfile& profile) {
  std::map<std::pair<fs::path, std::uint64_t>, double> shares;
  for (const Hotspot& hotspot : profile.hotspots) {
    const CodePlace& innermost = hotspot.frames.front();
    if (!innermost.file.is_absolute()) continue;
    shares[{innermost.file, innermost.function.address}] += hotspot.share;
  }
  std::vector<HotSpot> spots;
  spots.reserve(shares.size());
  for (const auto& [place, share] : shares) spots.push_back({place.first, place.second, share});
  return spots;
}

Facts InspectFiles(Inspection inspection, const LoadedLibraries& libraries) {
  Facts facts{.host = CollectHostFacts(), .variables = TuningVariables(inspection.variables)};
  inspection.blas = BlasQuestion::kAnyLibrary;
  try {
    facts.program = InspectProgram(inspection, AllOf(libraries));
  } catch (const Error&) {
    // A suite may be started through a script. The machine's facts still serve.
  }
  return facts;
}

}  // namespace

Suite SuiteOfSide(const Suite& today, const Side& side) {
  Suite suite = today;
  if (side.old_program == nullptr) {
    if (IsCommandLine(today)) return suite;
    if (side.command.arguments.front() == today.executable || HasProject(today)) return suite;
    const fs::path file = side.command.arguments.front();  // as `peakgate compare` is given it
    return {.executable = file, .source_dir = file.parent_path(), .build_dir = file.parent_path()};
  }
  suite = side.old_program->suite;
  suite.flags.clear();
  return suite;
}

SideProfile ProfileSide(const Assertion& assertion, const Side& side, Seconds duration,
                        Seconds call, Symbols& symbols) {
  return ProfileOf(assertion, side, assertion.subject->TraceSide(side, duration, call), symbols);
}

SideProfile ProfileOf(const Assertion& assertion, const Side& side, TracedRun run,
                      Symbols& symbols) {
  SideProfile profile{std::move(run.seen), std::move(run.trace)};
  if (!profile.trace) return profile;
  const Suite suite = SuiteOfSide(assertion.project.suite, side);
  const auto is_own = [&](const fs::path& file) {
    return suite.cmake.empty() && IsCommandLine(suite) ? IsOwnCode(file, suite)
                                                       : BelongsToProject(file, suite);
  };
  profile.hotspots = FindHotspots(*profile.trace, is_own, symbols);
  return profile;
}

std::map<std::string, double> SharesByOwner(const std::vector<Hotspot>& hotspots) {
  std::map<std::string, double> shares;
  for (const Hotspot& hotspot : hotspots) shares[hotspot.owner] += hotspot.share;
  return shares;
}

std::map<std::string, double> SharesByFile(const std::vector<Hotspot>& hotspots) {
  std::map<std::string, double> shares;
  for (const Hotspot& hotspot : hotspots)
    shares[hotspot.frames.front().file.filename()] += hotspot.share;
  return shares;
}

Facts FactsOfSide(const Assertion& assertion, const Side& side, const SideProfile& profile) {
  Inspection inspection{.suite = SuiteOfSide(assertion.project.suite, side),
                        .variables = profile.seen.variables.value_or(side.command.variables),
                        .program = profile.seen.program};
  if (side.old_program == nullptr) inspection.own_blas_kernel = assertion.Inspect().own_blas_kernel;
  if (profile.trace) inspection.hot_spots = RunningFunctionsOf(profile);
  Facts facts = InspectFiles(std::move(inspection), profile.seen.libraries);
  const CoreUse& use = profile.seen.use;
  facts.workload = {.busy_threads = std::max(profile.trace ? profile.trace->threads : 0, use.cores),
                    .threads = use.threads,
                    .load = use.load};
  return facts;
}

Facts FactsOfProgram(const Assertion& assertion) {
  const ProgramState state = assertion.Inspect();
  return InspectFiles({.suite = assertion.project.suite,
                       .variables = state.variables,
                       .own_blas_kernel = state.own_blas_kernel},
                      state.libraries);
}

}  // namespace peakgate

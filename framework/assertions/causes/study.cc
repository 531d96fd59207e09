#include "assertions/causes/study.h"

#include <algorithm>
#include <map>

#include "diagnosis/host.h"
#include "replay/loaded_libraries.h"

namespace peakgate {
namespace {

// The suite as it would be described had the old program been built in its place.
Suite SuiteOfBuild(const Build& build) {
  Suite suite = *build.suite;
  if (build.old == nullptr) return suite;
  const OldProgram& old = *build.old;
  suite.executable = old.executable;
  suite.flags.clear();
  // A snapshot's files are links to where they are stored.
  std::error_code absent;
  for (const fs::directory_entry& library : fs::directory_iterator(old.own_libraries, absent)) {
    suite.libraries.push_back(library.path());
  }
  for (const auto& [path, copy] : old.redirects) suite.runtime_files.push_back(copy);
  if (!old.build_dir.empty()) {
    suite.build_dir = old.build_dir;
    suite.source_dir = old.source_dir;
  }
  return suite;
}

std::vector<HotSpot> RunningFunctionsOf(const Study& study) {
  std::map<std::pair<fs::path, std::uint64_t>, double> shares;
  for (const Hotspot& hotspot : study.hotspots) {
    const CodePlace& innermost = hotspot.frames.front();
    if (!innermost.file.is_absolute()) continue;
    shares[{innermost.file, innermost.function.address}] += hotspot.share;
  }
  std::vector<HotSpot> spots;
  spots.reserve(shares.size());
  for (const auto& [place, share] : shares) spots.push_back({place.first, place.second, share});
  return spots;
}

Trace TakeTrace(Worker& worker, const TracePlan& plan) {
  constexpr Seconds kLongestRetry{1};
  const Seconds alone = worker.ready().profile.time;
  const Seconds call = plan.call > Seconds(0) ? std::min(plan.call, alone) : alone;
  Trace trace;
  const auto take = [&](Seconds duration) {
    const std::string text = worker.Trace(duration);
    if (text.empty()) throw Error("it was built with a peakgate that cannot trace");
    trace = DecodeTrace(text);
    return DiscountSpinning(trace, call.count());
  };
  const double kept = take(plan.duration);
  if (kept < 0.5 && plan.duration < kLongestRetry)
    take(std::min(plan.duration / kept, kLongestRetry));
  if (trace.stacks.empty()) throw Error("no look fell within a call");
  return trace;
}

}  // namespace

Study StudyWorkload(const StartWorker& start, Assignment assignment, const TracePlan& plan,
                    const Build& build, Symbols& symbols) {
  assignment.count_cores = true;
  Study study;
  {
    const std::unique_ptr<Worker> worker = start(assignment);
    study.ready = worker->ready();
    study.trace = TakeTrace(*worker, plan);
  }
  const Suite suite = SuiteOfBuild(build);
  study.hotspots = FindHotspots(
      study.trace, [&](const fs::path& file) { return BelongsToProject(file, suite); }, symbols);
  return study;
}

Facts FactsOf(const Build& build, const Variables& variables, const std::optional<Study>& study) {
  Facts facts{.host = CollectHostFacts(), .variables = TuningVariables(variables)};
  Inspection inspection{
      .suite = SuiteOfBuild(build),
      .variables = variables,
      .blas = build.old == nullptr ? BlasQuestion::kThisProcess : BlasQuestion::kAnyLibrary};
  if (study) {
    inspection.hot_spots = RunningFunctionsOf(*study);
    const CoreUse& use = study->ready.profile.use;
    facts.workload = {.busy_threads = std::max(study->trace.threads, use.cores),
                      .threads = use.threads,
                      .load = use.load};
  }
  facts.program =
      InspectProgram(inspection, AllOf(study ? study->ready.libraries : ListLoadedLibraries()));
  return facts;
}

}  // namespace peakgate

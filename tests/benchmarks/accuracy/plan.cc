#include "plan.h"

#include <algorithm>
#include <array>
#include <random>
#include <set>

#include "core/system/error.h"
#include "core/system/text.h"

namespace peakgate::accuracy {
namespace {

constexpr std::size_t kBlockTrials = 40;
constexpr int kOverheadTrials = 10;

template <typename Item>
std::vector<Item> Matching(std::vector<Item> items, const std::string& filter) {
  std::erase_if(items, [&](const Item& item) { return !MatchesFilter(item.name, filter); });
  return items;
}

// Written for this benchmark. Only they can do 1% or 2% more work.
constexpr const char* kOwnWorkloads =
    "*_chain:*_logistic:*_branches:*_chase:*_matrix:*_map:*_sort:*_stream:*_tasks:*_distance";

// Half of all workloads, spread over the classes, and none of the benchmark's own.
std::set<std::string> HeldOut(std::vector<std::string> workloads) {
  std::erase_if(workloads,
                [](const std::string& name) { return MatchesFilter(name, "uneven_*:*_small"); });
  const std::size_t half = workloads.size() / 2;
  std::erase_if(workloads,
                [](const std::string& name) { return MatchesFilter(name, kOwnWorkloads); });
  std::set<std::string> held_out;
  for (std::size_t i = 0; i < half; ++i) held_out.insert(workloads.at(i * workloads.size() / half));
  return held_out;
}

// Each workload gets as many. Conditions, variants and old sides take turns within it.
void AddTrials(const Case& tried, const std::string& judge, std::vector<std::string> workloads,
               const Selection& selection, std::mt19937& random, std::vector<Trial>& trials) {
  constexpr std::array kOldSides = {"snapshot", "far_snapshot", "rebuild"};
  int count = judge == kPeakgate ? tried.trials : tried.rival_trials;
  if (judge == kTenPercent) count /= 4;
  const bool by_workers = judge == kPeakgate && !tried.benchmark() && !tried.stored_only;
  const std::set<std::string> held_out = HeldOut(workloads);
  // The rivals' program lacks the unaligned ones.
  std::erase_if(workloads, [&](const std::string& name) {
    return !MatchesFilter(name, tried.subjects) ||
           (judge != kPeakgate && ClassOf(name) == "unaligned");
  });
  const std::vector<Variant> variants = tried.variants == "baseline"
                                            ? std::vector<Variant>{{"baseline"}}
                                            : Matching(Variants(), tried.variants);
  double owed = std::uniform_real_distribution<double>()(random);
  std::size_t turn = random();
  for (const std::string& workload : workloads) {
    if (!MatchesFilter(workload, selection.workloads) ||
        (held_out.contains(workload) && selection.tuning_half))
      continue;
    owed += selection.scale * count / static_cast<double>(workloads.size());
    while (owed >= 1) {
      trials.push_back({tried.name, judge, workload, variants[random() % variants.size()].name,
                        turn % 2 == 1,
                        by_workers ? kOldSides.at(turn % kOldSides.size()) : "snapshot",
                        by_workers && random() % 4 == 0, held_out.contains(workload)});
      owed -= 1;
      ++turn;
    }
  }
}

void AddOverheadTrials(const Selection& selection, std::vector<Trial>& trials) {
  for (const char* body : {"dependent", "independent"}) {
    for (int i = 0; i < std::max(2.0, kOverheadTrials * selection.scale); ++i) {
      trials.push_back({kOverheadCase, kPeakgate, body, "baseline", i % 2 == 1});
    }
  }
}

}  // namespace

const std::vector<Variant>& Variants() {
  static const std::vector<Variant> kVariants = {
      {"unchanged_a", Fault::kNone, 100, 16, 9000, 3},
      {"unchanged_b", Fault::kNone, 100, 208, 1200, 40},
      {"unchanged_c", Fault::kNone, 100, 720, 4096, 11},
      {"unchanged_d", Fault::kNone, 100, 2000, 16, 300},
      {"unchanged_e", Fault::kNone, 100, 4096, 336, 97},
      {"unchanged_f", Fault::kNone, 100, 9000, 2608, 1000},
      {"plus1_a", Fault::kAddedWork, 101, 2736, 144, 13},
      {"plus1_b", Fault::kAddedWork, 101, 272, 6224, 220},
      {"plus2_a", Fault::kAddedWork, 102, 144, 5200, 7},
      {"plus2_b", Fault::kAddedWork, 102, 3120, 80, 150},
      {"plus5_a", Fault::kAddedWork, 105, 400, 1808, 23},
      {"plus5_b", Fault::kAddedWork, 105, 6480, 528, 410},
      {"plus10_a", Fault::kAddedWork, 110, 1104, 7344, 61},
      {"plus10_b", Fault::kAddedWork, 110, 5008, 272, 5},
      {"stalls_periodic", Fault::kNone, 100, 336, 4800, 9, 1},
      {"stalls_rare", Fault::kNone, 100, 928, 4096, 40, 2},
      {"stalls_random", Fault::kNone, 100, 1520, 3392, 71, 3},
      {"stalls_process", Fault::kNone, 100, 2112, 2688, 102, 4},
      {"stalls_inputs", Fault::kNone, 100, 2704, 1984, 133, 5},
      {"stalls_growth", Fault::kNone, 100, 3296, 1280, 164, 6},
      {"double", Fault::kAddedWork, 200, 848, 3216, 19},
      {"cache", Fault::kOutgrownCache, 100, 1552, 656, 33},
      {"thread", Fault::kLostThread, 100, 2384, 976, 75}};
  return kVariants;
}

std::string ClassOf(const std::string& workload) { return workload.substr(0, workload.find('_')); }

const std::vector<Case>& Cases() {
  constexpr const char* kAll = "*";
  // A further call of the chain costs less than the choice to make it.
  constexpr const char* kEven = "*-unaligned_*:uneven_*:*_chain";
  constexpr const char* kOneThread = "*-unaligned_*:threaded_*";
  // The benchmark's own workloads with calls under 1 ms.
  constexpr const char* kOwnBrief = "*_chain:*_logistic:*_branches:*_matrix:*_sort:*_chase:*_map";
  constexpr const char* kOwnCompute = "*_chain:*_logistic:*_branches:*_matrix:*_sort";
  static const std::vector<Case> kCases = {
      {"same", "baseline", kAll, 1000},
      {"unchanged", "unchanged_*", kAll, 2000, 200},
      {"plus5", "plus5_*", kAll, 71, 20},
      {"plus10", "plus10_*", kAll, 4},
      {"stalls", "stalls_*", kEven, 48},
      {"double", "double", kAll, 3},
      {"cache", "cache", "*_chase", 2},
      {"thread", "thread", "*_tasks", 2},
      {"tight_unchanged", "unchanged_*", kOwnBrief, 500, 0, "1%"},
      {"tight_plus2", "plus2_*", kOwnBrief, 7, 0, "1%"},
      {"fine_unchanged", "unchanged_*", kOwnCompute, 30, 0, "0.5%"},
      {"fine_plus1", "plus1_*", kOwnCompute, 15, 0, "0.5%"},
      {"stored_unchanged", "unchanged_*", kAll, 20, 0, "", true},
      {"stored_double", "double", kAll, 6, 0, "", true},
      {"benchmark_unchanged", "unchanged_*", kOneThread, 40},
      {"benchmark_plus10", "plus10_*", kOneThread, 6},
      {"benchmark_stalls", "stalls_*", "*-unaligned_*:uneven_*:*_chain:threaded_*", 8},
      {"benchmark_parallel_unchanged", "unchanged_*", "threaded_*", 4},
      {"benchmark_parallel_plus10", "plus10_*", "threaded_*", 2},
      {"benchmark_thread", "thread", "*_tasks", 1}};
  return kCases;
}

const Case& CaseNamed(const std::string& name) {
  for (const Case& known : Cases()) {
    if (known.name == name) return known;
  }
  throw Error("\"{}\" is no case of the accuracy benchmark", Printable(name));
}

std::vector<Trial> PlanTrials(const std::vector<std::string>& workloads,
                              const Selection& selection) {
  std::mt19937 random(selection.seed);
  std::vector<Trial> trials;
  for (const Case& tried : Matching(Cases(), selection.cases)) {
    for (const char* judge : {kPeakgate, kComparePy, kTenPercent}) {
      if (std::string_view(judge) != kPeakgate && !selection.with_rivals) continue;
      AddTrials(tried, judge, workloads, selection, random, trials);
    }
  }
  if (MatchesFilter(kOverheadCase, selection.cases)) AddOverheadTrials(selection, trials);
  std::shuffle(trials.begin(), trials.end(), random);

  std::array<std::vector<Trial>, 2> by_condition;
  for (const Trial& trial : trials) by_condition[trial.noisy ? 1 : 0].push_back(trial);
  std::vector<Trial> ordered;
  for (std::size_t first = 0; ordered.size() < trials.size(); first += kBlockTrials) {
    for (const std::vector<Trial>& pool : by_condition) {
      const std::size_t end = std::min(first + kBlockTrials, pool.size());
      for (std::size_t i = first; i < end; ++i) ordered.push_back(pool[i]);
    }
  }
  return ordered;
}

}  // namespace peakgate::accuracy

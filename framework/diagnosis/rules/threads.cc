#include <algorithm>
#include <cmath>

#include "core/system/text.h"
#include "diagnosis/modules.h"
#include "diagnosis/rules.h"
#include "machine/cpu/facts.h"

namespace peakgate {
namespace {

constexpr double kLeastSpeedup = 1.15;

// A runtime that starts threads.
struct ThreadPool {
  std::string owner;
  std::vector<std::string> variables;  // that set its size; the first that is set wins
  bool capped_by_affinity = false;
  const ModuleFacts* module = nullptr;
};

std::vector<ThreadPool> ThreadPoolsOf(const ProgramFacts& program) {
  std::vector<ThreadPool> pools;
  const ModuleFacts* module = BlasInUse(program);
  const BlasFacts blas = module == nullptr ? BlasFacts() : module->blas.value_or(BlasFacts());
  if (blas.kind == BlasFacts::Kind::kOpenBlas && blas.has_own_threads) {
    pools.push_back({"OpenBLAS",
                     {"OPENBLAS_NUM_THREADS", "GOTO_NUM_THREADS", "OMP_NUM_THREADS"},
                     true,
                     module});
  } else if (blas.name == "MKL") {
    pools.push_back({"MKL", {"MKL_NUM_THREADS", "OMP_NUM_THREADS"}, true, module});
  } else if (blas.name == "BLIS") {
    pools.push_back({"BLIS", {"BLIS_NUM_THREADS", "OMP_NUM_THREADS"}, false, module});
  }
  if (program.is_machine_default ||
      std::any_of(program.modules.begin(), program.modules.end(),
                  [](const ModuleFacts& one) { return !one.openmp_runtime.empty(); })) {
    pools.push_back({"OpenMP", {"OMP_NUM_THREADS"}});
  }
  return pools;
}

// "4,2" asks for 4 at the outer level. 0 when unset.
int ThreadsSetBy(const Variables& variables, const std::string& name) {
  const auto found = variables.find(name);
  if (found == variables.end()) return 0;
  const std::string first = found->second.substr(0, found->second.find(','));
  return static_cast<int>(std::clamp(ParseNumber(first).value_or(0), 0.0, 1e6));
}

// Empty when none is set.
std::string DecidingVariable(const ThreadPool& pool, const Variables& variables) {
  for (const std::string& name : pool.variables) {
    if (ThreadsSetBy(variables, name) > 0) return name;
  }
  return "";
}

int ThreadsOf(const ThreadPool& pool, const Facts& facts) {
  const int cpus = facts.host.visible_cpus;
  const int set = ThreadsSetBy(facts.variables, DecidingVariable(pool, facts.variables));
  const int limit = pool.owner == "OpenMP" ? ThreadsSetBy(facts.variables, "OMP_THREAD_LIMIT") : 0;
  const int threads = set == 0 ? (pool.owner == "BLIS" ? 1 : cpus) : set;
  return std::min({threads, pool.capped_by_affinity ? cpus : threads, limit > 0 ? limit : threads});
}

// A quota of 1.5 CPUs is used up only by two threads.
int RoomForThreads(const HostFacts& host) {
  const double quota = std::ceil(host.cpu_quota.value_or(host.visible_cpus));
  return std::max(host.machine.usable_cores, std::min(host.visible_cpus, static_cast<int>(quota)));
}

Finding Oversubscribed(double likely, cause::OfHost seen, bool serious = true) {
  return {.id = FindingId::kOversubscription,
          .severity = serious ? Severity::kSerious : Severity::kNote,
          .likelihood = likely,
          .cause = std::move(seen)};
}

std::optional<cause::LargePool> FindLargePool(const Facts& facts) {
  for (const ThreadPool& pool : ThreadPoolsOf(facts.program)) {
    const int threads = ThreadsOf(pool, facts);
    if (threads <= RoomForThreads(facts.host)) continue;
    const std::string variable = DecidingVariable(pool, facts.variables);
    if (!variable.empty())
      return {{pool.owner, threads, variable, facts.variables.at(variable), facts.host}};
    // Without a program, OpenMP stands for all that would start too many.
    if (!facts.program.is_machine_default || pool.owner == "OpenMP")
      return {{pool.owner, threads, pool.variables.front(), std::nullopt, facts.host}};
  }
  return std::nullopt;
}

std::optional<Finding> TooManyConfigured(const Facts& facts) {
  const std::optional<cause::LargePool> pool = FindLargePool(facts);
  if (!pool) return std::nullopt;
  return Oversubscribed(likelihood::kLikely, *pool,
                        !facts.program.is_machine_default || pool->value.has_value());
}

std::optional<cause::ManyThreads> FindManyThreads(const Facts& facts,
                                                  const WorkloadFacts& workload) {
  const int threads = CompetingThreads(workload);
  if (threads <= RoomForThreads(facts.host)) return std::nullopt;
  cause::ManyThreads seen{threads, facts.host, FindLargePool(facts), workload.trials};
  std::erase_if(seen.fruitless_trials, [&](const ThreadTrial& trial) {
    return trial.value != std::to_string(facts.host.machine.usable_cores) || trial.speedup > 1.05;
  });
  return seen;
}

std::optional<Finding> TooManySeen(const Facts& facts, const WorkloadFacts& workload) {
  const std::optional<cause::ManyThreads> seen = FindManyThreads(facts, workload);
  if (!seen) return std::nullopt;
  return Oversubscribed(likelihood::kLikely, *seen, seen->fruitless_trials.empty());
}

std::optional<Finding> ProvenByTrial(const Facts& facts, const WorkloadFacts& workload) {
  const auto best =
      std::max_element(workload.trials.begin(), workload.trials.end(),
                       [](const auto& a, const auto& b) { return a.speedup < b.speedup; });
  if (best == workload.trials.end()) return std::nullopt;
  const bool is_faster = best->speedup >= kLeastSpeedup;
  if (!is_faster && (best->speedup < 0.9 || best->load <= 0 || workload.load < 1.5 * best->load))
    return std::nullopt;
  return Oversubscribed(
      is_faster ? likelihood::kProven : likelihood::kPossible,
      cause::FewerThreadsTrial{*best, workload.load, is_faster, FindManyThreads(facts, workload)});
}

std::optional<Finding> TwoOpenMpRuntimes(const Facts& facts) {
  cause::OpenMpRuntimes seen;
  for (const ModuleFacts& module : facts.program.modules) {
    if (!module.openmp_runtime.empty()) seen.modules.push_back(module);
  }
  if (seen.modules.size() < 2) return std::nullopt;
  return Oversubscribed(likelihood::kPossible, seen,
                        !facts.workload || CompetingThreads(*facts.workload) >= 2);
}

}  // namespace

Findings FindOversubscription(const Facts& facts) {
  // What a workload was seen to do outranks what its runtimes might.
  std::optional<Finding> too_many =
      facts.workload ? ProvenByTrial(facts, *facts.workload) : TooManyConfigured(facts);
  if (facts.workload && (!too_many || too_many->likelihood < likelihood::kLikely)) {
    std::optional<Finding> seen = TooManySeen(facts, *facts.workload);
    if (seen && (!too_many || seen->severity == Severity::kSerious)) too_many = std::move(seen);
  }
  Findings findings;
  if (too_many) findings.push_back(*too_many);
  if (const std::optional<Finding> runtimes = TwoOpenMpRuntimes(facts)) {
    findings.push_back(*runtimes);
  }
  return findings;
}

bool RunsSeveralThreads(const WorkloadFacts& workload) {
  return std::max(workload.busy_threads, workload.threads) > 1;
}

int CompetingThreads(const WorkloadFacts& workload) {
  int threads = workload.busy_threads;
  for (const ThreadTrial& trial : workload.trials) {
    if (trial.speedup < kLeastSpeedup) continue;
    threads = std::max(threads, std::min(trial.pool_size, workload.threads));
  }
  return threads;
}

std::vector<ThreadTrial> ThreadTrialsFor(const Facts& facts) {
  if (facts.workload && !RunsSeveralThreads(*facts.workload)) return {};
  std::vector<ThreadPool> pools = ThreadPoolsOf(facts.program);
  std::stable_partition(pools.begin(), pools.end(), [&](const ThreadPool& pool) {
    return pool.module == nullptr || !IsCold(*pool.module, facts.program);
  });
  // A program with a pool of its own often reads this variable too.
  if (pools.empty() && ThreadsSetBy(facts.variables, "OMP_NUM_THREADS") > 1) {
    pools.push_back({"OpenMP", {"OMP_NUM_THREADS"}});
  }
  std::vector<ThreadTrial> trials;
  const auto add = [&](const std::string& variable, int pool_size, int threads) {
    const ThreadTrial trial{
        .variable = variable, .value = std::to_string(threads), .pool_size = pool_size};
    if (std::none_of(trials.begin(), trials.end(), [&](const ThreadTrial& other) {
          return other.variable == trial.variable && other.value == trial.value;
        })) {
      trials.push_back(trial);
    }
  };
  const int usable = facts.host.machine.usable_cores;
  for (const ThreadPool& pool : pools) {
    const int threads = ThreadsOf(pool, facts);
    const std::string set = DecidingVariable(pool, facts.variables);
    const std::string& variable = set.empty() ? pool.variables.front() : set;
    if (threads > usable) add(variable, threads, usable);
    if (threads > 1) add(variable, threads, 1);
  }
  return trials;
}

}  // namespace peakgate

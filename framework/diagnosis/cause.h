#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "diagnosis/facts.h"
#include "diagnosis/kernels/kernel_changes.h"
#include "diagnosis/loop_facts.h"
#include "diagnosis/profiling/symbol_file.h"
#include "store/records/environment.h"

// What a finding rests on, as plain values. Each group is worded by a file of reports/findings/.
namespace peakgate::cause {

// The compiled code.

struct HotFunctions {
  FunctionGroup functions;
  double time_share = 0;
};

struct ReferenceBlas {
  ModuleFacts module;
  std::string architecture;  // of the machine
};

struct OldBlasKernel {
  BlasFacts blas;
  VectorIsa isa = VectorIsa::kNone;  // of its kernel
  VectorIsa cpu = VectorIsa::kNone;
  std::optional<std::string> forced;  // the value of OPENBLAS_CORETYPE
  std::string best_kernel;
};

struct GpuDebugCode {
  ModuleFacts module;
};

struct UnoptimizedCode {
  ModuleFacts module;
  std::optional<HotFunctions> hot;  // of a traced workload
  std::string level_asked;          // "-O2", by the build system
};

struct InstrumentedCode {
  ModuleFacts module;
};

struct NarrowLoops {
  ModuleFacts module;
  std::optional<HotFunctions> hot;
  VectorIsa cpu = VectorIsa::kNone;
  std::string flag_asked;  // that should have given wider ones
  bool flag_reached_other_code = false;
};

using OfCode = std::variant<ReferenceBlas, OldBlasKernel, GpuDebugCode, UnoptimizedCode,
                            InstrumentedCode, NarrowLoops>;

// The CPUs, and the threads on them.

struct Contention {
  enum class Kind { kQuota, kStealTime, kSwapping, kNeighbours };

  Kind kind = Kind::kNeighbours;
  HostFacts host;
  std::optional<double> waiting;  // the share of its time in which the workload had no CPU
};

struct SlowGovernor {
  enum class Effect { kLowestClock, kPrefersPower, kMayHoldBack };

  Effect effect = Effect::kLowestClock;
  HostFacts host;
};

struct LargePool {
  std::string owner;  // "OpenBLAS"
  int threads = 0;
  std::string variable;              // that sets its size
  std::optional<std::string> value;  // unset where it takes every CPU that it sees
  HostFacts host;
};

struct ManyThreads {
  int threads = 0;
  HostFacts host;
  std::optional<LargePool> pool;
  std::vector<ThreadTrial> fruitless_trials;
};

struct FewerThreadsTrial {
  ThreadTrial trial;
  double load = 0;  // without its change
  bool is_faster = false;
  std::optional<ManyThreads> seen;
};

struct OpenMpRuntimes {
  std::vector<ModuleFacts> modules;
};

struct WastedThreads {
  double load = 0;
  std::optional<double> speedup;   // where that is next to none
  std::optional<double> spinning;  // where that is a large share of the time
};

using OfHost = std::variant<Contention, SlowGovernor, LargePool, ManyThreads, FewerThreadsTrial,
                            OpenMpRuntimes, WastedThreads>;

// Access to a GPU.

struct RuntimeFault {
  GpuFault fault;
  std::optional<GpuAttributes> gpu;
};

struct NoGpu {
  Vendor vendor = Vendor::kNvidia;
  bool has_driver = false;
  bool is_withheld = false;  // the machine has one, and this job has not
};

struct BarredGpu {
  GpuAttributes gpu;
  bool is_held = false;  // by another process; otherwise its mode admits none
};

struct OldDriver {
  ModuleFacts module;
  GpuStack stack;
};

struct MixedCudnn {
  ModuleFacts first;
  ModuleFacts second;
};

struct MissingGpuCode {
  ModuleFacts module;
  GpuAttributes gpu;
  std::set<std::string> targets;  // of the units that lack native code
  int units = 0;
  int lacking = 0;
  bool is_jit_compiled = false;
};

struct OccupiedGpu {
  GpuDevice device;
  std::vector<GpuProcess> users;  // none where only its memory shows them
};

using OfGpuAccess = std::variant<RuntimeFault, NoGpu, BarredGpu, OldDriver, MissingLibrary,
                                 MixedCudnn, MissingGpuCode, OccupiedGpu>;

// The health of a GPU.

struct LowClocks {
  enum class When { kUnderLoad, kSurelyLater, kMaybeLater };

  When when = When::kUnderLoad;
  GpuAttributes gpu;
  GpuState state;
  bool has_lowered_power_limit = false;
  bool of_cores = false;  // under load
  bool of_memory = false;
};

struct SlowLink {
  GpuAttributes gpu;
  GpuState state;
  bool is_of_slot = false;
};

struct NvlinksDown {
  GpuDevice device;
  std::optional<std::int64_t> of_twin;  // where that has more of them active
};

struct IdleGpu {
  GpuAttributes gpu;
  double utilization = 0;
  double busy_cores = 0;
  int usable_cores = 0;
  bool by_other_processes = false;
};

using OfGpuHealth = std::variant<LowClocks, SlowLink, NvlinksDown, IdleGpu>;

// What two sides show.

struct ChangedEnvironment {
  enum class Part {
    kAll,
    kSome,
    kUnknown,
    kNothingElseFound,
    kInPackages,    // the added time lies in those that differ
    kOnlyPackages,  // no file of the project that it uses differs
  };

  Part part = Part::kUnknown;  // of the slowdown that it explains
  std::vector<Difference> changes;
  double ratio = 1;  // of kSome
};

struct LostCores {
  int before = 0;
  int after = 0;
};

struct AddedSleep {
  double seconds = 0;
};

// A slowdown of which no more is known.
struct ChangedCode {
  enum class Search { kCounts, kNoProfile, kProfile, kProfileOfHost, kKernels };

  Search search = Search::kNoProfile;  // that found nothing
  std::string commit;                  // may be empty
};

struct CostlierFunction {
  std::string name;
  std::vector<SourceLine> lines;  // the largest first
  fs::path file;                  // its binary, if that is the project's
  double amount = 0;
  std::optional<double> old_amount;
};

struct CostlierFunctions {
  std::vector<CostlierFunction> functions;
  std::string (*format)(double amount) = nullptr;
  std::string commit;
};

// A function that has gained time, and the innermost frame of its busiest stack.
struct GainPlace {
  std::string function;
  bool is_own = false;
  std::optional<SourceLine> source;  // from the repository's root
  fs::path file;                     // its binary, where its name is known and is the project's
  std::string inside;                // as Hotspot::inside
};

struct SlowerFunction {
  GainPlace place;
  double old_seconds = 0;
  double new_seconds = 0;
  std::string unit;  // as TimeUse::unit
  double part = 0;   // of the slowdown
  std::optional<std::uint64_t> nameless_address;
  bool has_same_code = false;
  std::string commit;
  bool source_has_changed = false;
};

struct MovedFunction {
  GainPlace place;
  fs::path file;
  std::uint64_t old_offset = 0;  // in its cache line
  std::uint64_t new_offset = 0;
};

struct MovedLibrary {
  std::string busiest;
  double time_share = 0;
};

struct ChangedKernels {
  std::vector<KernelChange> changes;  // one kind of regression, or none
};

// That of an earlier failure of the same run.
struct Shared {
  std::string first_key;
  std::string place;
  double time_share = 0;
  std::string fix;  // as that one's report has it
};

using OfSlowdown =
    std::variant<ChangedEnvironment, LostCores, AddedSleep, ChangedCode, CostlierFunctions,
                 SlowerFunction, MovedFunction, MovedLibrary, ChangedKernels, Shared>;

// The gap to the hardware's limit. The finding's id says which part of the facts is meant.
struct OfGap {
  GapFacts facts;
  double gain = 1;  // of the whole workload, without it
};

using Any = std::variant<OfCode, OfHost, OfGpuAccess, OfGpuHealth, OfSlowdown, OfGap>;

}  // namespace peakgate::cause

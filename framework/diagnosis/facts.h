#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/variables.h"
#include "diagnosis/binaries/module_facts.h"
#include "machine/gpu/gpu_facts.h"
#include "peakgate/machine.h"

// All that the rules look at, as plain values, so that any machine can be a fixture.
namespace peakgate {

// What else went on over some stretch of time, on the CPUs that this process may use.
struct CpuLoad {
  double seconds = 0;          // 0 when nothing was watched
  double steal_share = 0;      // of the time that those CPUs had work, taken by the hypervisor
  double throttled_share = 0;  // of the cgroup's periods, cut short by its quota
  double neighbour_cpus = 0;   // kept busy by other processes
  double swapped_bytes_per_second = 0;
};

struct HostFacts {
  Machine machine;
  int visible_cpus = 1;  // within the affinity, whatever the quota
  std::optional<double> cpu_quota;
  std::string governor;           // of cpufreq; empty where there is none, as in a VM
  std::string frequency_driver;   // "intel_pstate"
  std::string energy_preference;  // "balance_performance"
  std::string container;          // "Docker", or "none"
  std::string system;             // "Debian GNU/Linux 12 (bookworm)"
  std::string kernel;             // "Linux 6.1.0"
  CpuLoad load;
};

// A program or library with what it loads.
struct ProgramFacts {
  std::vector<ModuleFacts> modules;  // in the order of loading; the first is the one asked about
  std::vector<MissingLibrary> missing_libraries;
  std::string flags_asked;  // by the build system
  bool traced = false;      // each module's time_share is known
  // Nobody named a program: the modules are this machine's default BLAS.
  bool is_machine_default = false;
  bool serves_wide_library = false;  // the library asked about is linked by one with wide loops
};

// The workload, run again with one variable changed.
struct ThreadTrial {
  std::string variable;
  std::string value;
  double speedup = 1;  // proven, against the unchanged run
  double load = 0;     // CPU time / wall time with the change; 0 when unknown
  int pool_size = 0;   // the threads that the variable asks for without the change
};

// What was seen while a workload ran.
struct WorkloadFacts {
  int busy_threads = 1;     // that ran or wanted to, side by side; not capped by the usable cores
  int threads = 1;          // that ran at all, also by turns
  double load = 0;          // CPU time / wall time
  double waiting_load = 0;  // time spent waiting for a CPU / wall time
  std::vector<ThreadTrial> trials;
};

struct Facts {
  HostFacts host;
  Variables variables;  // the allow-listed tuning variables alone
  ProgramFacts program;
  std::optional<WorkloadFacts> workload;
  GpuFacts gpus;                 // for an assertion, only the devices that it uses
  std::set<Vendor> wanted_gpus;  // by the program; for these, having none is a finding
};

}  // namespace peakgate

#pragma once

#include <map>
#include <memory>
#include <optional>
#include <random>
#include <set>
#include <string>
#include <tuple>
#include "base/clock.h"
#include "base/variables.h"
#include "core/system/files.h"
#include "observe/profiler/process_tree.h"
#include "protocol/trace.h"
#include "protocol/workload.h"

namespace peakgate {

class PythonStacks;
class Unwinder;
struct PythonInterpreter;

// As many as a trace of that length has from within a process, which is faster.
inline int SamplesIn(Seconds duration) { return static_cast<int>(duration / Seconds(300e-6)); }

// Samples the stacks of a process and its descendants from outside, so it needs nothing in them.
// Of a CPython, it also reads the Python stacks.
class Profiler {
 public:
  // `libraries` are those that the program is known to load. The trace uses their names.
  explicit Profiler(const LoadedLibraries& libraries);
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;
  ~Profiler();

  // Pauses briefly, then takes one sample. `root` is a child of this process.
  void Sample(pid_t root);
  int samples() const { return samples_; }

  // Nothing where no stack could be read.
  std::optional<Trace> Finish(Seconds call) const;
  struct Busiest {
    fs::path program;
    Variables variables;  // empty where they could not be read
    int threads = 1;
  };
  // Of the programs that were sampled, if any was.
  std::optional<Busiest> FindBusiest() const;

 private:
  struct Program {
    Variables variables;
    int samples = 0;  // in which it ran, or was what the others waited for
    int most_threads = 0;
  };
  struct Process {
    fs::path program;
    std::unique_ptr<Unwinder> unwinder;
    std::set<pid_t> threads;  // that were seen to run
    std::unique_ptr<PythonStacks> python;
  };
  struct Stack {
    bool asleep = false;
    std::vector<std::pair<std::size_t, std::uint64_t>> frames;
    std::vector<std::tuple<std::string, std::string, int>> python;
    std::size_t interpreter = 0;

    auto operator<=>(const Stack&) const = default;
  };

  Process& ProcessOf(const Thread& thread);
  std::size_t IndexOf(const std::string& file);
  void LookForPython(const Thread& thread, const fs::path& file);
  void AddStacks(const std::vector<Thread>& threads, pid_t root);

  std::map<fs::path, fs::path> names_;  // see NamesByRealPath
  std::map<pid_t, Process> processes_;
  std::map<fs::path, Program> programs_;
  std::vector<std::string> files_ = {""};  // the first would count as the project's own
  std::map<fs::path, std::shared_ptr<PythonInterpreter>> interpreters_;  // null for other files
  std::map<Stack, double> shares_;
  std::vector<double> running_threads_;
  int samples_ = 0;
  std::mt19937 random_{std::random_device{}()};
};

}  // namespace peakgate

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>
#include "base/clock.h"
#include "observe/profiler/stopped_thread.h"

namespace peakgate {

class Unwinder;

// Stretches of the instructions that one process has run. Each begins at a random moment.
struct Bursts {
  struct Burst {
    pid_t thread = 0;
    std::vector<Thread> beside;    // all that ran then
    std::vector<Registers> steps;  // before each instruction
  };
  struct Code {
    std::string file;           // its real path; empty for code in no file
    std::uint64_t address = 0;  // as in that file
    std::string bytes;          // from there on
  };

  std::vector<Burst> all;
  std::map<std::uint64_t, Code> code;  // by the address in the process
};

// Single-steps a process of x86-64 from outside. That shows every branch and address, with any
// instruction set, and needs neither hardware counters nor a simulator.
class Stepper {
 public:
  // A burst begins only in code that `is_wanted`. Its pauses are about as long as a twelfth of the
  // `call`, so that bursts fall all over one.
  Stepper(std::function<bool(const Bursts::Code&)> is_wanted, Seconds call, Seconds most);
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;
  ~Stepper();

  // Pauses, then takes a burst if it wants more. `root` is a child of this process.
  void Sample(pid_t root);
  bool WantsMore() const;
  const Bursts& bursts() const { return bursts_; }

 private:
  void TakeBurst(const std::vector<Thread>& running, pid_t root);
  const Bursts::Code& CodeAt(std::uint64_t address);

  std::function<bool(const Bursts::Code&)> is_wanted_;
  Seconds pause_;
  Seconds most_;
  std::optional<Stopwatch> stopwatch_;  // from the first sample
  pid_t process_ = 0;
  std::unique_ptr<Unwinder> unwinder_;
  Bursts bursts_;
  bool has_lost_process_ = false;
  std::mt19937 random_{std::random_device{}()};
};

}  // namespace peakgate

#pragma once

#include <array>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "base/clock.h"
#include "store/project/project.h"
#include "subjects/fair_start.h"
#include "subjects/google_benchmark/execution.h"
#include "subjects/subject.h"

// Drives an unmodified Google Benchmark program through its flags.
namespace peakgate::gbench {

class ProgramRunner final : public Runner {
 public:
  // The project must outlive it.
  ProgramRunner(std::string name, Side old_side, Side new_side, const Project& project);

  Execution Alone(Role side, const RunPlan& plan) override;
  std::pair<Execution, Execution> Together(const RunPlan& plan) override;
  bool OldCopiesCollide(const RunPlan& plan) override;
  bool CanRunAtOnce() const override;
  // As Alone, for a trial run. The tracer may be null.
  Execution Traced(Role side, const RunPlan& plan, const Tracer* tracer);
  Execution Watch(Role side, RunPlan plan, const std::function<void(pid_t)>& sample);

 private:
  Execution RunToEnd(const Side& side, const RunPlan& plan, const Tracer* tracer);
  // How much of the plan the side may run, as a share, by its latest run.
  double ShareAllowed(const Side& side, const RunPlan& plan) const;
  void RequireAllowed(const Side& side, const RunPlan& plan) const;
  std::pair<Execution, Execution> AtOnce(const std::array<const Side*, 2>& sides,
                                         const RunPlan& plan);

  std::string name_;
  const Suite* suite_;
  std::array<Side, 2> sides_;                // by Role
  std::map<std::string, Execution> latest_;  // by the side's name
  Seconds patience_;
  FairStart fair_start_;
  std::mt19937 random_{std::random_device{}()};
  std::size_t first_to_start_ = random_();  // then in turn, which cancels its effect
};

}  // namespace peakgate::gbench

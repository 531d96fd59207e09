#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>
#include "subjects/google_benchmark/program.h"
#include "subjects/subject.h"

namespace peakgate::gbench {

// One benchmark of an unmodified Google Benchmark program.
class BenchmarkSubject final : public Subject {
 public:
  // The project must outlive it.
  BenchmarkSubject(const Project& project, std::string name, Command today);

  std::uint64_t RunTrial(const Side& side, const Trial& trial) override;
  Observation Observe(const Budget& budget) override;
  DeclaredWork Work(const Budget& budget) override;

  Observation MeasureLike(const StoredFigures& stored, double good_enough,
                          const Budget& budget) override;

  std::unique_ptr<PairSource> StartPairs(const Side& old_side, const Side& new_side,
                                         const PairOptions& options) override;
  SoloRuns MeasureAlone(const Side& side, const Budget& budget) override;
  void Step(Stepper& stepper) override;
  TracedRun TraceSide(const Side& side, Seconds duration, Seconds call) override;
  TracedRun TraceFirstCall(const Side& side, Seconds duration) override;

  // Starts today's build as Role::kNew.
  Runner& runner() { return runner_; }

 private:
  const Project* project_;
  std::string name_;

  ProgramRunner runner_;
  std::vector<Execution> runs_;  // of today's build, alone
};

}  // namespace peakgate::gbench

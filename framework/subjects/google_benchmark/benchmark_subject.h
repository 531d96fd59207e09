#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>
#include "subjects/google_benchmark/program.h"
#include "subjects/subject.h"

namespace peakgate::gbench {

std::set<std::string> ListBenchmarkTests(const Suite& suite, const Command& start);

// One benchmark of an unmodified Google Benchmark program.
class BenchmarkSubject final : public Subject {
 public:
  // The project must outlive it.
  BenchmarkSubject(const Project& project, std::string name, Command today);

  bool IsSameWork(const DeclaredWork& a, const DeclaredWork& b) const override {
    return !WorkDiffers(a, b);
  }

  Side Today() const override {
    return {.name = "new", .command = today_, .files = todays_files()};
  }
  std::uint64_t RunTrial(const Side& side, const Trial& trial) override;
  Observation Observe(const Budget& budget) override;
  DeclaredWork Work(const Budget& budget) override;
  SoloRuns MeasureForRecord(bool may_restart, const Budget& budget) override;
  Observation MeasureLike(const StoredFigures& stored, double good_enough,
                          const Budget& budget) override;

  std::unique_ptr<PairSource> StartPairs(const Side& old_side, const Side& new_side,
                                         const PairOptions& options) override;
  SoloRuns MeasureAlone(const Side& side, const Budget& budget) override;
  TracedRun TraceSide(const Side& side, Seconds duration, Seconds call) override;

  // Starts today's build as Role::kNew.
  Runner& runner() { return runner_; }
  // Without its libraries until it has been observed.
  ProgramState Inspect() const;

 private:
  const Project* project_;
  std::string name_;
  Command today_;

  ProgramRunner runner_;
  std::vector<Execution> runs_;  // of today's build, alone
};

}  // namespace peakgate::gbench

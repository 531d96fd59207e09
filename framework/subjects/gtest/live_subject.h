#pragma once

#include <string>
#include <vector>
#include "subjects/gtest/test_program.h"
#include "subjects/gtest/worker_subject.h"

namespace peakgate {

// The workload of an assertion that a test is waiting in. The test process shows it and, where no
// worker can be started, measures it too.
class LiveSubject final : public WorkerSubject, public WaitingTest {
 public:
  // All must outlive it.
  LiveSubject(const Project& project, const WorkerPlan& plan, TestProgram& program,
              RemoteWorkload& workload);

  void CallUntimed() override { workload_->Sample({}); }
  Observation Observe(const Budget& budget) override;
  SoloRuns MeasureAlone(const Side& side, const Budget& budget) override;
  Observation MeasureLike(const StoredFigures& stored, double good_enough,
                          const Budget& budget) override;
  std::optional<double> OwnAmountIfFarFrom(double amount, const Budget& budget) override;
  std::string WhyNoProcesses() override;
  bool ReplayMore() override;

 private:
  const Profile& profile() const override { return workload_->profile().value(); }
  Schedule ScheduleOfPairs() override;

  TestProgram* program_;
  RemoteWorkload* workload_;
  std::vector<Device*> devices_;
  bool may_replay_;
};

}  // namespace peakgate

#pragma once

#include <optional>
#include <string>
#include <vector>
#include "core/settings/suite.h"
#include "machine/gpu/device_list.h"
#include "protocol/conversation.h"
#include "subjects/gtest/worker_subject.h"
#include "subjects/live_workload.h"

namespace peakgate {

// The GoogleTest program at the other end of a conversation.
class TestProgram {
 public:
  explicit TestProgram(Conversation& conversation) : conversation_(&conversation) {}

  void Update(TestProcess process);

  Conversation& conversation() const { return *conversation_; }
  const TestProcess& process() const { return process_; }
  // Throws Error for a damaged suite file.
  const Suite& suite();
  // Throws Error before the program has started its runtimes.
  DeviceList& gpus();

  ProgramState Inspect() const;
  void Print(const std::string& line) const;
  WorkerPlan PlanFor(const std::string& test, const std::string& key);

  // Those that the running test has asked for.
  std::vector<Device*> GpusOfTest();
  // In the host's memory and in that of each of these GPUs, up to two.
  int CopiesThatFit(const std::vector<Device*>& devices) const;

 private:
  Conversation* conversation_;
  TestProcess process_;
  std::optional<Suite> suite_;
  std::optional<DeviceList> gpus_;
};

// One workload of the assertion that the program is waiting in.
class RemoteWorkload final : public LiveWorkload {
 public:
  // `devices` are those that it runs on. Their contexts are made at once. The description must
  // outlive this object.
  RemoteWorkload(const TestProgram& program, int index, const Description& description,
                 std::vector<Device*> devices);

  const Description& description() const override { return *description_; }
  Clock& clock() const override { return RealClock(); }
  // Of the latest warm-up.
  const std::optional<Profile>& profile() const { return profile_; }

  Profile WarmUp(const Budget& budget) override;
  Profile WarmUpLonger() override;
  double Sample(const Slice& slice) override;
  CallTime SampleWithoutWaits(const Slice& slice) override;
  double TypicalTime(const Profile& profile, Seconds duration) override;
  void InItsPlace(const std::function<void()>& probe) override;
  void SettleHeap() const;

 private:
  WorkloadReport Ask(WorkloadOrder order) const;
  WorkloadReport Measure(const WorkloadOrder& order) const;

  Conversation* conversation_;
  int index_;
  const Description* description_;
  std::vector<Device*> devices_;
  std::optional<Profile> profile_;
};

}  // namespace peakgate

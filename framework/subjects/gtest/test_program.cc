#include "subjects/gtest/test_program.h"

#include <algorithm>
#include <utility>
#include "base/affinity.h"
#include "core/system/error.h"
#include "subjects/gtest/memory_room.h"

namespace peakgate {

void TestProgram::Update(TestProcess process) { process_ = std::move(process); }

const Suite& TestProgram::suite() {
  if (!suite_) suite_ = SuiteOf(process_.executable);
  return *suite_;
}

DeviceList& TestProgram::gpus() {
  if (!process_.gpus) throw Error("the test program has not listed its GPUs");
  if (!gpus_) gpus_.emplace(*process_.gpus, process_.pid);
  return *gpus_;
}

ProgramState TestProgram::Inspect() const {
  const auto report = conversation_->Ask<ProcessReport>(ProcessOrder());
  return {process_.start_variables, report.libraries, report.blas_kernel, report.cpu_time,
          report.waited};
}

void TestProgram::Print(const std::string& line) const {
  conversation_->Ask<ProcessReport>(ProcessOrder{.print = line + "\n"});
}

WorkerPlan TestProgram::PlanFor(const std::string& test, const std::string& key) {
  Command today{suite().arguments, process_.start_directory, process_.start_variables};
  today.arguments.insert(today.arguments.begin(), process_.executable);
  std::vector<std::string> given = process_.start_arguments;
  if (!given.empty()) given.erase(given.begin());
  return {.test = test,
          .key = key,
          .today = today,
          .given_arguments = given,
          .random_seed = process_.random_seed,
          .set_up_time = process_.set_up_time,
          .earlier_tests = process_.earlier_tests};
}

std::vector<Device*> TestProgram::GpusOfTest() {
  const std::vector<int>& used = process_.gpus_of_test;
  if (used.empty()) return {};
  return gpus().Of(std::vector<Gpu>(used.begin(), used.end()));
}

int TestProgram::CopiesThatFit(const std::vector<Device*>& devices) const {
  int copies = peakgate::CopiesThatFit(process_.pid);
  if (devices.empty()) return copies;
  const auto report = conversation_->Ask<ProcessReport>(ProcessOrder{.read_gpu_memory = true});
  for (const GpuMemory& memory : report.gpu_memory) {
    for (Device* device : devices) {
      if (device->index() == memory.index) copies = std::min(copies, device->CopiesThatFit(memory));
    }
  }
  return copies;
}

RemoteWorkload::RemoteWorkload(const TestProgram& program, int index,
                               const Description& description, std::vector<Device*> devices)
    : conversation_(&program.conversation()),
      index_(index),
      description_(&description),
      devices_(std::move(devices)) {
  if (!devices_.empty()) Ask({.kind = WorkloadOrder::Kind::kOpen});
}

WorkloadReport RemoteWorkload::Ask(WorkloadOrder order) const {
  order.workload = index_;
  return conversation_->Ask<WorkloadReport>(order);
}

WorkloadReport RemoteWorkload::Measure(const WorkloadOrder& order) const {
  const RunningMark mark(devices_, 0);
  const WorkloadReport report = Ask(order);
  for (Device* device : devices_) device->activity().samples += report.samples;
  return report;
}

Profile RemoteWorkload::WarmUp(const Budget& budget) {
  profile_ = Ask({.kind = WorkloadOrder::Kind::kWarmUp, .duration = budget.Left()}).profile;
  // However short the measurement, the watch must have seen each GPU under its load.
  const auto is_unread = [](Device* device) { return device->activity().awaits_reading.load(); };
  while (std::any_of(devices_.begin(), devices_.end(), is_unread)) {
    TypicalTime(*profile_, Seconds(0.004));
  }
  return *profile_;
}

Profile RemoteWorkload::WarmUpLonger() {
  profile_ = Ask({.kind = WorkloadOrder::Kind::kWarmUpLonger}).profile;
  return *profile_;
}

double RemoteWorkload::Sample(const Slice& slice) {
  return Measure({.kind = WorkloadOrder::Kind::kSample, .slice = slice}).seconds;
}

CallTime RemoteWorkload::SampleWithoutWaits(const Slice& slice) {
  // After a wait, the caches must be filled again.
  constexpr double kAftermath = 0.1;
  const WorkloadReport report = Measure({.kind = WorkloadOrder::Kind::kSample, .slice = slice});
  const auto less = [&](double wait) {
    return std::max(report.seconds - wait, report.seconds / 100);
  };
  const double aftermath = kAftermath * std::min(report.most_wait, less(report.most_wait));
  // Among several threads, the one that waited may not have held up the call.
  return {less(report.most_wait + aftermath),
          profile_ && profile_->use.caller_only ? less(report.least_wait) : report.seconds};
}

double RemoteWorkload::TypicalTime(const Profile& profile, Seconds duration) {
  return Measure(
             {.kind = WorkloadOrder::Kind::kTypicalTime, .duration = duration, .profile = profile})
      .seconds;
}

void RemoteWorkload::SettleHeap() const { Ask({.kind = WorkloadOrder::Kind::kSettleHeap}); }

void RemoteWorkload::InItsPlace(const std::function<void()>& probe) {
  // A GPU's peak is a constant, and its driver's threads are better left alone.
  if (!devices_.empty()) return probe();
  const ScopedAffinity there({Ask({.kind = WorkloadOrder::Kind::kParkThreads}).cpu});
  probe();
}

}  // namespace peakgate

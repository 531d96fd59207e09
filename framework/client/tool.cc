#include "client/tool.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>
#include <cstdio>
#include <memory>
#include "base/affinity.h"
#include "base/tasks.h"
#include "client/absence.h"
#include "client/heap_placement.h"
#include "client/loaded_libraries.h"
#include "client/parked_threads.h"
#include "client/runtime_devices.h"
#include "client/test_state.h"
#include "client/tool_start.h"
#include "client/warm_up.h"
#include "protocol/orders.h"

// Null unless the program is linked with an OpenBLAS that picks its kernel at run time.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" __attribute__((weak)) char* gotoblas_corename();

namespace peakgate {
namespace {

Seconds CpuTimeOf(int who) {
  rusage usage{};
  ::getrusage(who, &usage);
  return std::chrono::seconds(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         std::chrono::microseconds(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

ProcessReport FollowProcessOrder(const ProcessOrder& order) {
  if (!order.print.empty()) {
    std::fputs(order.print.c_str(), stdout);
    std::fflush(stdout);
  }
  ProcessReport report;
  report.libraries = ListLoadedLibraries();
  if (gotoblas_corename != nullptr) report.blas_kernel = gotoblas_corename();
  report.cpu_time = CpuTimeOf(RUSAGE_SELF) + CpuTimeOf(RUSAGE_CHILDREN);
  for (const pid_t thread : OwnThreads()) report.waited += ReadThreadTimes(thread).waiting;
  if (!order.read_gpu_memory) return report;
  for (const RuntimeDevice& device : RuntimeDevices()) {
    if (device.is_open()) report.gpu_memory.push_back(device.ReadMemory());
  }
  return report;
}

WorkloadReport SampleWithWaits(Sampler& sampler, const Slice& slice, const Absence& absence) {
  const Description& description = sampler.description();
  if (slice.lead_in > 0 && !description.cold_cache) sampler.MeanOf(slice.lead_in);
  WorkloadReport report;
  report.samples = 1;
  const double earlier_seconds = sampler.seconds();
  const Absence::Reading before = absence.Now();
  report.seconds = sampler.Sample({0, slice.calls});
  const Absence::Reading after = absence.Now();
  if (description.stream) return report;
  const Absence::Waits waits = absence.Between(
      before, after, Seconds(sampler.seconds() - earlier_seconds), ThisMachine().usable_cores);
  // All of a wait may have fallen into the one call that makes a percentile, or none of it.
  const double calls = description.percentile ? 1 : static_cast<double>(slice.calls);
  report.least_wait = description.percentile ? 0 : waits.of_timed_caller.count() / calls;
  // Without a Reset, all that was not timed is a wait itself.
  report.most_wait = (sampler.Prepares() ? waits.of_all : waits.of_timed_threads).count() / calls;
  return report;
}

// The workloads of one assertion.
class Offer {
 public:
  explicit Offer(const std::vector<Description>& workloads)
      : workloads_(&workloads), samplers_(workloads.size()) {}

  WorkloadReport Follow(const WorkloadOrder& order) {
    using Kind = WorkloadOrder::Kind;
    parked_.reset();
    held_cpu_.reset();
    const auto index = static_cast<std::size_t>(order.workload);
    std::optional<Sampler>& sampler = samplers_.at(index);
    if (!sampler) sampler.emplace(workloads_->at(index), RealClock());
    WorkloadReport report;
    if (order.kind == Kind::kWarmUp) {
      report.profile = WarmUp(*sampler, order.duration);
    } else if (order.kind == Kind::kWarmUpLonger) {
      report.profile = WarmUpLonger(*sampler);
    } else if (order.kind == Kind::kSample) {
      if (!absence_) absence_.emplace();
      report = SampleWithWaits(*sampler, order.slice, *absence_);
    } else if (order.kind == Kind::kTypicalTime) {
      const std::vector<double> samples = sampler->SampleCalls(order.profile, order.duration);
      report.seconds = sampler->StatisticOf(samples);
      report.samples = samples.size();
    } else if (order.kind == Kind::kParkThreads) {
      parked_.emplace();
    } else if (order.kind == Kind::kSettleHeap) {
      SettleHeap(1);
    }
    // A probe must see the workload's clock, so this thread wakes where the probe has just run.
    report.cpu = ::sched_getcpu();
    held_cpu_.emplace(CpuList{report.cpu});
    return report;
  }

 private:
  const std::vector<Description>* workloads_;
  std::vector<std::optional<Sampler>> samplers_;
  std::optional<Absence> absence_;  // made once the warm-up has started the threads
  std::optional<ParkedThreads> parked_;
  std::optional<ScopedAffinity> held_cpu_;  // never while the workload runs
};

Offer* current_offer = nullptr;

class ToolConnection final : public Conversation {
 public:
  ToolConnection() : Conversation(StartTool()) {}

  // A forked child must not speak into its parent's conversation.
  bool IsThisProcesses() const { return owner_ == ::getpid(); }

 private:
  std::string Handle(const std::string& type, const std::string& line) override {
    if (type == ProcessOrder::kType) return Encode(FollowProcessOrder(Decode<ProcessOrder>(line)));
    if (current_offer == nullptr) throw BasicError("the tool sent an unexpected message");
    return Encode(current_offer->Follow(Decode<WorkloadOrder>(line)));
  }

  Thrown Caught() override {
    Thrown thrown = CaughtException();
    if (thrown.kind == Thrown::Kind::kByWorkload) thrown.gpu_fault = TakeGpuErrorOfTest();
    return thrown;
  }

  pid_t owner_ = ::getpid();
};

std::optional<ToolConnection>& ThisConnection() {
  static std::optional<ToolConnection> connection;
  return connection;
}

}  // namespace

Conversation& ConnectToTool() {
  std::optional<ToolConnection>& connection = ThisConnection();
  if (!connection || !connection->IsThisProcesses() || connection->channel().closed()) {
    connection.emplace();
  }
  RefreshTestProcess();
  connection->channel().Send(Encode(ThisTestProcess()));
  return *connection;
}

VerdictAnswer AskForVerdict(const AssertionRequest& request) {
  const NotSetUp timer;
  Offer offer(request.workloads);
  current_offer = &offer;
  const std::unique_ptr<Offer, void (*)(Offer*)> withdraw(&offer,
                                                          [](Offer*) { current_offer = nullptr; });
  return AskTool<VerdictAnswer>(request);
}

bool CanUseTool() {
  if (ThisAssignment()) return false;
  try {
    ConnectToTool();
    return true;
  } catch (const BasicError&) {
    return false;
  }
}

std::optional<GpuAnswer> TellToolOfGpu(GpuQuestion::Kind kind, int index) {
  if (!CanUseTool()) return std::nullopt;
  return AskTool<GpuAnswer>(GpuQuestion{kind, index});
}

void DisconnectFromTool() {
  std::optional<ToolConnection>& connection = ThisConnection();
  if (connection && connection->IsThisProcesses()) {
    ::shutdown(connection->channel().socket(), SHUT_WR);
    connection->channel().Receive(Seconds(1));
  }
  connection.reset();
}

}  // namespace peakgate

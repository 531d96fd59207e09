#include "peakgate/assertions.h"
#include <algorithm>
#include <cstdio>
#include "base/strings.h"
#include "client/description.h"
#include "client/listener.h"
#include "client/runtime_devices.h"
#include "client/test_state.h"
#include "client/tool.h"
#include "client/worker.h"

namespace peakgate {
namespace {

using internal::GpuRequirement;
using internal::Site;

AssertionRequest RequestAt(const Site& site, const char* name) {
  AssertionRequest request;
  request.name = name;
  request.file = site.file();
  request.line = site.line();
  return request;
}

// The same in the test process and in a worker, which passes the same assertions in the same order.
std::string NextWorkerKey(const AssertionRequest& request) {
  const std::string& workload = request.workloads.front().name;
  if (request.name == kNoRegression) return KeyOf(ThisTestProcess().test, workload);
  if (request.name == kMetricNoRegression)
    return MetricKey(KeyOf(ThisTestProcess().test, workload), *request.metric);
  std::vector<std::string>& sites = ThisTest().sites;
  sites.push_back(Printf("#%s %d %.200s", request.name.c_str(), request.line, workload.c_str()));
  return sites.back() + " " + std::to_string(std::count(sites.begin(), sites.end(), sites.back()));
}

// Whatever keeps the tool from answering is a failure.
VerdictAnswer VerdictOn(const AssertionRequest& request) {
  VerdictAnswer answer;
  try {
    answer = AskForVerdict(request);
  } catch (const BasicError& error) {
    answer.failed = true;
    answer.message = request.name + " cannot be judged: " + error.what();
  }
  TakeVerdict(answer);
  return answer;
}

testing::AssertionResult RunAssertion(AssertionRequest request) {
  request.worker_key = NextWorkerKey(request);
  for (const Description& workload : request.workloads) {
    if (!workload.gpus) continue;
    RuntimeDevices();  // the tool needs their list, also where it is empty
    ClaimForTest(*workload.gpus);
  }
  if (ThisAssignment()) {
    ActAsWorker(*ThisAssignment(), request);
    return testing::AssertionSuccess();
  }
  if (ThisTestProcess().test.empty()) {
    return testing::AssertionFailure() << request.name + " works only inside a test.";
  }
  try {
    for (const Description& workload : request.workloads) CheckDescription(workload);
  } catch (const BasicError&) {
    request.fault = CaughtException();
  }
  const VerdictAnswer answer = VerdictOn(request);
  if (answer.failed) return testing::AssertionFailure() << answer.message;
  if (!answer.why_unjudged.empty()) ThisTest().unjudged.push_back(answer.why_unjudged);
  if (!answer.message.empty()) std::puts(answer.message.c_str());
  std::fflush(stdout);
  return testing::AssertionSuccess();
}

testing::AssertionResult RunAssertion(const Site& site, const char* name,
                                      const Description& workload, double limit,
                                      std::optional<Metric> metric = std::nullopt) {
  AssertionRequest request = RequestAt(site, name);
  request.workloads.push_back(workload);
  request.limit = limit;
  request.metric = metric;
  return RunAssertion(std::move(request));
}

testing::AssertionResult RunOnWhole(const Site& site, const char* name, const Sweep& sweep,
                                    double limit) {
  AssertionRequest request = RequestAt(site, name);
  for (const Workload& one : sweep.workloads()) request.workloads.push_back(one.description());
  request.limit = limit;
  if (!sweep.fault().empty()) {
    request.workloads.emplace_back(Workload([] {}).description());
    request.fault = Thrown{Thrown::Kind::kError, sweep.fault()};
  }
  return RunAssertion(std::move(request));
}

// Goes on after a failure, so that every size has its result.
testing::AssertionResult RunOnEachSize(const Site& site, const char* name, const Sweep& sweep,
                                       double limit) {
  if (!sweep.fault().empty()) return RunOnWhole(site, name, sweep, limit);
  std::vector<std::string> failures;
  for (const Workload& workload : sweep.workloads()) {
    const testing::AssertionResult result = RunAssertion(site, name, workload.description(), limit);
    if (!result) failures.emplace_back(result.message());
  }
  if (failures.empty()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << Join(failures, "\n");
}

void OpenForTest(const std::vector<Gpu>& gpus) {
  const std::vector<RuntimeDevice*> devices = RuntimeDevicesOf(gpus);
  ClaimForTest(gpus);
  for (const Gpu gpu : gpus) TellToolOfGpu(GpuQuestion::Kind::kFirstUseUntouched, gpu.index());
  // The driver may take a moment to let go of a worker that has just ended.
  const bool after_workers = ThisAssignment() || HasReplayedAhead();
  for (RuntimeDevice* device : devices) device->Open(Seconds(after_workers ? 2 : 0));
}

GpuRequirement RequireAll(const Site& site, const std::vector<Gpu>& gpus) {
  AssertionRequest request = RequestAt(site, kRequireGpus);
  try {
    OpenForTest(gpus);
    return {};
  } catch (const GpuError&) {
    request.fault = CaughtException();
  }
  // A worker that skipped would read as a baseline without the workload.
  if (ThisAssignment()) return {false, true, request.fault->text};
  for (const Gpu gpu : gpus) request.required_gpus.push_back(gpu.index());
  const VerdictAnswer answer = VerdictOn(request);
  ThisTest().skip_is_reported = true;
  return {false, answer.failed, answer.message};
}

}  // namespace

testing::AssertionResult Site::PeakFlops(const char* /*unused*/, const char* /*unused*/,
                                         const Workload& workload, double share) const {
  return RunAssertion(*this, kPeakFlops, workload.description(), share);
}

testing::AssertionResult Site::PeakBandwidth(const char* /*unused*/, const char* /*unused*/,
                                             const Workload& workload, double share) const {
  return RunAssertion(*this, kPeakBandwidth, workload.description(), share);
}

testing::AssertionResult Site::Roofline(const char* /*unused*/, const char* /*unused*/,
                                        const Workload& workload, double share) const {
  return RunAssertion(*this, kRoofline, workload.description(), share);
}

testing::AssertionResult Site::NoRegression(const char* /*unused*/,
                                            const Workload& workload) const {
  return RunAssertion(*this, kNoRegression, workload.description(), 0);
}

testing::AssertionResult Site::Speedup(const char* fast_text, const char* slow_text,
                                       const char* /*unused*/, const Workload& fast,
                                       const Workload& slow, double factor) const {
  AssertionRequest request = RequestAt(*this, kSpeedup);
  request.workloads.push_back(fast.description());
  request.workloads.push_back(slow.description());
  request.expressions = {fast_text, slow_text};
  request.limit = factor;
  return RunAssertion(std::move(request));
}

testing::AssertionResult Site::TimeBelow(const char* /*unused*/, const char* /*unused*/,
                                         const Workload& workload, Seconds limit) const {
  return RunAssertion(*this, kTimeBelow, workload.description(), limit.count());
}

testing::AssertionResult Site::DeviceBusy(const char* /*unused*/, const char* /*unused*/,
                                          const Workload& workload, double share) const {
  // All of a step counts here, the gaps between its launches too.
  Description whole_step = workload.description();
  if (whole_step.gpus) whole_step.stream.reset();
  whole_step.host_tolerance.reset();
  return RunAssertion(*this, kDeviceBusy, whole_step, share);
}

testing::AssertionResult Site::MetricAtMost(const char* /*unused*/, const char* /*unused*/,
                                            const char* /*unused*/, const Workload& workload,
                                            Metric metric, MetricLimit limit) const {
  if (limit.is_duration && metric != Metric::kFirstCallTime) {
    return testing::AssertionFailure()
           << Printf("%s: the limit for %s must be a number, not a duration.", kMetricAtMost,
                     NameOf(metric));
  }
  return RunAssertion(*this, kMetricAtMost, workload.description(), limit.value, metric);
}

testing::AssertionResult Site::MetricNoRegression(const char* /*unused*/, const char* /*unused*/,
                                                  const Workload& workload, Metric metric) const {
  return RunAssertion(*this, kMetricNoRegression, workload.description(), 0, metric);
}

testing::AssertionResult Site::PeakFlops(const char* /*unused*/, const char* /*unused*/,
                                         const Sweep& sweep, double share) const {
  return RunOnEachSize(*this, kPeakFlops, sweep, share);
}

testing::AssertionResult Site::PeakBandwidth(const char* /*unused*/, const char* /*unused*/,
                                             const Sweep& sweep, double share) const {
  return RunOnEachSize(*this, kPeakBandwidth, sweep, share);
}

testing::AssertionResult Site::Roofline(const char* /*unused*/, const char* /*unused*/,
                                        const Sweep& sweep, double share) const {
  return RunOnEachSize(*this, kRoofline, sweep, share);
}

testing::AssertionResult Site::NoRegression(const char* /*unused*/, const Sweep& sweep) const {
  return RunOnEachSize(*this, kNoRegression, sweep, 0);
}

testing::AssertionResult Site::ComplexityAtMost(const char* /*unused*/, const char* /*unused*/,
                                                const Sweep& sweep, Complexity complexity) const {
  return RunOnWhole(*this, kComplexity, sweep, static_cast<int>(complexity));
}

testing::AssertionResult Site::NoCliff(const char* /*unused*/, const char* /*unused*/,
                                       const Sweep& sweep, double factor) const {
  return RunOnWhole(*this, kNoCliff, sweep, factor);
}

GpuRequirement Site::RequireGpus(int count) const {
  if (count < 1) {
    return {false, true, Printf("PEAKGATE_REQUIRE_GPUS(%d): ask for one or more.", count)};
  }
  std::vector<Gpu> gpus = Gpus();
  if (gpus.size() < static_cast<std::size_t>(count)) return RequireAll(*this, {Gpu(count - 1)});
  gpus.resize(static_cast<std::size_t>(count));
  return RequireAll(*this, gpus);
}

GpuRequirement Site::RequireGpu(Gpu gpu) const { return RequireAll(*this, {gpu}); }

}  // namespace peakgate

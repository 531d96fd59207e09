#include "runner/session/session.h"

#include <algorithm>
#include "core/system/error.h"
#include "machine/gpu/gpu_peaks.h"
#include "machine/lock/machine_lock.h"

namespace peakgate {
namespace {

std::optional<double> RateIfKnown(const GpuPeak& peak) {
  return peak.per_second > 0 ? std::optional(peak.per_second) : std::nullopt;
}

// Of the readings, on the GPU that was throttled most.
double ThrottledShare(const LoadWatch& watch, std::size_t gpus) {
  double share = 0;
  for (std::size_t i = 0; i < gpus; ++i) {
    const std::vector<GpuState> readings = watch.Readings(i);
    const double throttled = std::count_if(readings.begin(), readings.end(), IsThrottled);
    if (throttled > 0) share = std::max(share, throttled / std::ssize(readings));
  }
  return share;
}

}  // namespace

std::string Session::Handle(const std::string& type, const std::string& line) {
  if (type == TestProcess::kType) {
    program_.Update(Decode<TestProcess>(line));
    // A test may set a variable or change its folder before an assertion, and settings follow both.
    SetSurroundings(program_.process().variables, program_.process().directory);
    return "";
  }
  if (type == AssertionRequest::kType) return Encode(judge_.Rule(Decode<AssertionRequest>(line)));
  if (type == TestEnd::kType) return Encode(judge_.Rule(Decode<TestEnd>(line)));
  if (type == ReplayAheadRequest::kType) {
    return Encode(judge_.Rule(Decode<ReplayAheadRequest>(line)));
  }
  if (type == GpuQuestion::kType) return Encode(Answer(Decode<GpuQuestion>(line)));
  if (type == MeasureStep::kType) return Encode(Answer(Decode<MeasureStep>(line)));
  throw Error("the test program sent an unexpected message");
}

Thrown Session::Caught() {
  Thrown thrown = CaughtException();
  if (thrown.kind == Thrown::Kind::kByWorkload) thrown.kind = Thrown::Kind::kError;
  return thrown;
}

GpuAnswer Session::Answer(const GpuQuestion& question) {
  using Kind = GpuQuestion::Kind;
  const Gpu gpu(question.index);
  if (question.kind == Kind::kWhyMissing) return {.why_missing = program_.gpus().WhyMissing(gpu)};
  Device& device = *program_.gpus().Of({gpu}).front();
  if (question.kind == Kind::kFirstUse || question.kind == Kind::kFirstUseUntouched) {
    device.Facts(question.kind == Kind::kFirstUseUntouched);
    return {};
  }
  if (question.kind == Kind::kHolders) return {.holders = device.Holders()};
  const GpuState state = device.ReadState();
  if (question.kind == Kind::kBoard) {
    return {.link = state.max_link,
            .power_limit_watts = state.default_power_limit_watts.value_or(0)};
  }
  const std::vector<GpuSpec> specs = OpenProject(program_.suite()).settings.gpus;
  return {.peak = RateIfKnown(
              question.kind == Kind::kComputePeak
                  ? FlopsPeakOf(device.attributes(), specs, question.precision, question.unit)
                  : BandwidthPeakOf({.attributes = device.attributes(), .before = state}, specs,
                                    question.level))};
}

MeasureAnswer Session::Answer(const MeasureStep& step) {
  MeasureAnswer answer;
  if (step.kind == MeasureStep::Kind::kBegin) {
    CheckNameAndTolerance(step.workload);
    measuring_.emplace().lock = LockMachine();
    answer.budget = OpenProject(program_.suite()).settings.budget;
  } else if (step.kind == MeasureStep::Kind::kWarmedUp) {
    Measuring& measuring = measuring_.value();
    measuring.devices = program_.gpus().Of(step.workload.gpus.value());
    measuring.mark.emplace(measuring.devices, 0);
    measuring.watch.emplace(measuring.devices);
  } else {
    if (measuring_ && measuring_->watch) {
      answer.throttled_share = ThrottledShare(*measuring_->watch, measuring_->devices.size());
    }
    measuring_.reset();
  }
  return answer;
}

}  // namespace peakgate

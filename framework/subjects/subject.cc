#include "subjects/subject.h"

#include "protocol/requests.h"
#include "subjects/worker_fault.h"

namespace peakgate {

const FileUse& Subject::TodaysUse() {
  if (!has_had_trial_) {
    *todays_files_ = TraceFreely(Today());
    has_had_trial_ = true;
  }
  return *todays_files_;
}

FileUse Subject::TraceFreely(const Side& side) {
  // A record says what it takes for the workload to be unchanged.
  const auto length =
      GetVariable(kRecordingVariable) ? Trial::Length::kUsual : Trial::Length::kWarmUp;
  if (CanTrace()) {
    Tracer tracer;
    try {
      RunTrial(side, {&tracer, length});
      return tracer.Finish();
    } catch (const WorkerFault&) {
      // It may need what a tracer takes from it: io_uring, sudo, or ptrace itself.
    }
  }
  RunTrial(side, {nullptr, Trial::Length::kWarmUp});
  return {};
}

}  // namespace peakgate

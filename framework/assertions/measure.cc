#include "peakgate/measure.h"

#include <algorithm>

#include "assertions/first_look.h"
#include "assertions/session.h"
#include "measurement/timing.h"
#include "replay/machine_lock.h"
#include "replay/project.h"
#include "replay/serve.h"
#include "statistics/summary.h"

namespace peakgate {

Measurement Measure(const Workload& workload) {
  const Description& description = workload.description();
  CheckDescription(description);
  // A worker only needs figures that let the test go on to its workload.
  const bool in_worker = ThisAssignment().has_value();
  const std::optional<FileLock> lock = in_worker ? std::nullopt : LockMachine();
  const Budget budget(RealClock(),
                      in_worker ? std::nullopt : OpenProject(ThisSuite()).settings.budget);
  Sampler sampler(description, RealClock());
  const Profile profile = TakeFirstLook(sampler, budget);

  const Seconds wanted = in_worker ? Seconds(0.001) : std::max(Seconds(0.2), 2.5 * profile.cost);
  const std::vector<double> samples =
      budget.Allows(profile.cost)
          ? SampleCalls(sampler, profile, std::min(wanted, budget.Left() - profile.cost))
          : std::vector{profile.time.count()};
  const double seconds = StatisticOf(description, samples);
  return {.time = Seconds(seconds),
          .fastest = Seconds(Quantile(samples, 0)),
          .slowest = Seconds(Quantile(samples, 1)),
          .flops_per_second = description.flops.value_or(0) / seconds,
          .bytes_per_second = description.bytes.value_or(0) / seconds,
          .items_per_second = description.items.value_or(0) / seconds,
          .cores = profile.use.cores,
          .samples = samples.size()};
}

}  // namespace peakgate

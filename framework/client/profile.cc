#include "client/profile.h"

#include <algorithm>
#include <vector>

#include <cmath>
#include "base/averages.h"
#include "client/pending_work.h"
#include "client/thread_spread.h"
#include "peakgate/machine.h"

namespace peakgate {
namespace {

// Times calls, and counts CPU time around them but not around their preparation.
double WatchedMeanOf(Sampler& sampler, std::uint64_t calls, CpuTime& spent) {
  double seconds = 0;
  if (!sampler.Prepares()) {
    AddCpuTime([&] { seconds = sampler.MeanOf(calls); }, spent);
    return seconds;
  }
  // Watching takes longer than a short call, so only the last one of a batch is watched.
  if (calls > 1) seconds = sampler.MeanOf(calls - 1);
  sampler.Prepare();
  double last = 0;
  AddCpuTime([&] { last = sampler.Time(sampler.description().body, 1); }, spent);
  return calls > 1 ? seconds : std::max(last, kLeastCallSeconds);
}

bool DoesNothing(Sampler& sampler, const Profile& profile) {
  const Description& description = sampler.description();
  // From cold caches even an empty call takes a while, so this looks at warm ones.
  if (profile.time > Seconds(description.cold_cache ? 20e-6 : 200e-9)) return false;
  const bool call_by_call = static_cast<bool>(description.reset);
  std::uint64_t calls = 1;
  if (!call_by_call) {
    constexpr int kTrialCalls = 256;
    sampler.Time(description.body, 1);
    calls = CallsFor(Seconds(10e-6),
                     Seconds(sampler.Time(description.body, kTrialCalls) / kTrialCalls));
  }
  const std::uint64_t rounds =
      call_by_call ? std::clamp<std::uint64_t>(CallsFor(Seconds(0.005), profile.cost), 16, 1000)
                   : 24;
  std::vector<double> body;
  std::vector<double> empty;
  for (std::uint64_t round = 0; round < rounds; ++round) {
    if (call_by_call) description.reset(1);
    // Brings back the code of the clock and the loops, which a long Reset evicts.
    sampler.Time(description.empty_body, 1);
    sampler.Time(description.body, 0);
    empty.push_back(sampler.Time(description.empty_body, calls) / static_cast<double>(calls));
    body.push_back(sampler.Time(description.body, calls) / static_cast<double>(calls));
  }
  const double empty_seconds = MeanOfLowest(empty, 0.75);
  // A folded constant can cost the loop one cycle more. Single calls resolve less finely.
  const double slack = call_by_call ? 1.5e-9 : std::clamp(1.3 * empty_seconds, 0.1e-9, 0.6e-9);
  return MeanOfLowest(body, 0.75) < empty_seconds + slack;
}

// Runs it until its GPUs have raised their clocks and their links. The longest batch does not
// count, since the GPUs are idle while an early call compiles or loads its kernels.
void WarmUpDevices(Sampler& sampler, Seconds first_call) {
  constexpr Seconds kDeviceWarmUp{0.1};
  constexpr Seconds kLongEnoughBatch{0.004};
  Seconds longest = first_call;
  std::uint64_t calls = 1;
  for (Seconds counted{}; counted < kDeviceWarmUp;) {
    const Stopwatch stopwatch(sampler.clock());
    sampler.MeanOf(calls);
    const Seconds batch = stopwatch.Elapsed();
    counted += std::min(batch, longest);
    longest = std::max(batch, longest);
    if (batch < kLongEnoughBatch && calls < (1U << 20U)) calls *= 2;
  }
}

// Whether a call gives its GPUs, or its stream, no more to do than an empty one.
bool LeavesDevicesIdle(Sampler& sampler, const Profile& profile) {
  // The emptiest kernel takes about a microsecond.
  constexpr double kLeastWorkSeconds = 0.15e-6;
  if (profile.time > Seconds(50e-6)) return false;
  const Description& description = sampler.description();
  const std::uint64_t calls = description.reset ? 1 : 64;
  std::vector<double> extra(description.reset ? 15 : 5);
  for (double& seconds : extra) {
    if (description.reset) sampler.Prepare();
    const double empty = sampler.Time(description.empty_body, calls);
    seconds = (sampler.Time(description.body, calls) - empty) / static_cast<double>(calls);
  }
  return std::abs(Median(extra)) < kLeastWorkSeconds;
}

}  // namespace

Profile ProfileWorkload(Sampler& sampler, const ProfileOptions& options) {
  const int usable_cores = ThisMachine().usable_cores;
  // A device timer looks for errors after each batch.
  const bool can_blame_for_errors = sampler.device_timer() == nullptr && ClearGpuErrors();
  CpuTime spent;
  const Stopwatch first_call(sampler.clock());
  Profile profile;
  profile.time = Seconds(WatchedMeanOf(sampler, 1, spent));
  profile.first_call = profile.time;
  profile.cost = first_call.Elapsed();
  profile.on_device = sampler.device_timer() != nullptr;

  // A GPU's first call may compile or load its kernels, so it is never the only one.
  if (profile.on_device) WarmUpDevices(sampler, profile.cost);
  if (profile.on_device || profile.cost < options.longest_repeated_call) {
    // A pool that the first call woke may share one CPU for the whole window, which halves its
    // load.
    if (!profile.on_device) SpreadRunningThreads();
    spent = {};
    const Seconds batch_target = std::min(options.window / 6, options.window_for_one_thread / 3);
    const Stopwatch window(sampler.clock());
    std::vector<double> times;
    std::vector<double> costs;
    std::uint64_t calls = 1;
    const auto has_seen_enough = [&] {
      const CoreUse use = CoresUsed(spent, usable_cores);
      const bool is_alone = use.caller_only && spent.threads.size() == 1 && !profile.on_device;
      return window.Elapsed() >= options.window ||
             (is_alone && window.Elapsed() >= options.window_for_one_thread);
    };
    while (times.empty() || !has_seen_enough()) {
      const Stopwatch batch(sampler.clock());
      const double time = WatchedMeanOf(sampler, calls, spent);
      const auto count = static_cast<double>(calls);
      const bool has_untimed_part =
          sampler.Prepares() || sampler.description().stream || sampler.description().host_only;
      const Seconds cost = has_untimed_part ? batch.Elapsed() / count : Seconds(time);
      // Small batches only find the batch size: they are mostly the cost of timing.
      if (cost * count >= batch_target / 4 || calls > (1U << 24U)) {
        times.push_back(time);
        costs.push_back(cost.count());
      }
      calls = std::min(calls * 16, CallsFor(batch_target, cost));
    }
    profile.time = Seconds(Median(times));
    profile.cost = Seconds(Median(costs));
  }
  if (can_blame_for_errors) ThrowGpuError();
  profile.use = CoresUsed(spent, usable_cores);
  if (profile.on_device) {
    // The driver's own threads come and go, so they are neither counted nor pinned.
    profile.use = {1, profile.use.load};
  }
  profile.does_nothing =
      profile.on_device ? LeavesDevicesIdle(sampler, profile) : DoesNothing(sampler, profile);
  return profile;
}

}  // namespace peakgate

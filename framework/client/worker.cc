#include "client/worker.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <tuple>

#include "base/affinity.h"
#include "base/mappings.h"
#include "base/small_files.h"
#include "base/strings.h"
#include "client/absence.h"
#include "client/counting.h"
#include "client/description.h"
#include "client/heap_placement.h"
#include "client/loaded_libraries.h"
#include "client/runtime_devices.h"
#include "client/thread_spread.h"
#include "client/tracer.h"
#include "client/warm_up.h"
#include "peakgate/machine.h"
#include "protocol/channel.h"
#include "protocol/conversation.h"
#include "protocol/trace_marks.h"

namespace peakgate {
namespace {

bool has_served = false;

// A body that prints would fill the memory file that keeps the set-up's output.
void DiscardOutput() {
  std::fflush(nullptr);
  const Descriptor nowhere(::open("/dev/null", O_WRONLY | O_CLOEXEC));
  if (nowhere.get() >= 0) ::dup2(nowhere.get(), STDOUT_FILENO);
}

// The start of what the body writes to stderr is of no use; a crash report comes last.
void TrimErrorOutput() {
  constexpr off_t kMostKeptBytes = 1 << 20;
  if (::lseek(STDERR_FILENO, 0, SEEK_CUR) > kMostKeptBytes && ::ftruncate(STDERR_FILENO, 0) == 0) {
    ::lseek(STDERR_FILENO, 0, SEEK_SET);
  }
}

std::optional<Order> NextOrder(Channel& channel) {
  const std::optional<std::string> line = channel.Await();
  return line ? std::optional(Decode<Order>(*line)) : std::nullopt;
}

// Fills in one of the samples.
void TakeTurn(Sampler& sampler, const Slice& slice, const Absence& absence, bool is_pinned,
              std::size_t index, Samples& samples) {
  const std::uint64_t earlier_calls = sampler.calls();
  const double earlier_seconds = sampler.seconds();
  const Absence::Reading before = absence.Now();
  samples.seconds[index] = sampler.Sample(slice);
  const Absence::Reading after = absence.Now();
  const auto calls = static_cast<double>(sampler.calls() - earlier_calls);
  double timed = sampler.seconds() - earlier_seconds;
  const double untimed = (after.wall - before.wall).count() - timed;
  const Absence::Waits waits =
      absence.Between(before, after, Seconds(timed), is_pinned ? 1 : ThisMachine().usable_cores);
  if (is_pinned && waits.of_timed_caller.count() < timed) {
    timed -= waits.of_timed_caller.count();
  } else {
    samples.waits[index] = waits.of_timed_threads.count() / calls;
  }
  samples.cpu_seconds[index] = std::max(absence.Ran(before, after).count() - untimed, 0.0) / calls;
  samples.whole_seconds[index] = std::max(timed / calls, kLeastCallSeconds);
  if (slice.lead_in == 0 && !PercentileOf(sampler.description()))
    samples.seconds[index] = samples.whole_seconds[index];
}

void FollowOrders(Channel& channel, Sampler& sampler) {
  const Absence absence;
  std::optional<ScopedAffinity> pin;
  std::uint32_t layout = 0;
  while (const std::optional<Order> order = NextOrder(channel)) {
    if (order->cpu) pin.emplace(std::vector{*order->cpu});
    if (order->layout != 0) {
      layout = order->layout;
      SettleHeap(layout);
      AddRandomMappings(layout >> 8);
    }
    if (!pin && sampler.device_timer() == nullptr) SpreadRunningThreads();
    if (order->until_told) {
      while (!channel.Receive(Seconds(0)) && !channel.closed()) sampler.Sample(order->slice);
    }
    const std::vector<double> zeros(static_cast<std::size_t>(order->repeats));
    Samples samples{zeros, zeros, zeros, zeros};
    sampler.TakeHostSeconds();  // of the warm-up, or of a trace
    RunAtStackOffset(layout, [&] {
      for (std::size_t i = 0; i < zeros.size(); ++i)
        TakeTurn(sampler, order->slice, absence, pin.has_value(), i, samples);
    });
    samples.host_seconds = sampler.TakeHostSeconds();
    if (order->trace_seconds > 0) {
      samples.trace = TraceWorkload(sampler, Seconds(order->trace_seconds));
    }
    channel.Send(Encode(std::move(samples)));
    TrimErrorOutput();
  }
}

ProfileOptions ProfileOptionsFor(const Assignment& assignment) {
  ProfileOptions options{Seconds(assignment.count_cores ? 0.012 : 0.003)};
  options.window_for_one_thread = assignment.brief_warm_up ? Seconds(0.0005) : kWindowForOneThread;
  if (assignment.long_calls) options.longest_repeated_call = Seconds(0);
  return options;
}

// Without addresses, which differ in each process.
std::string ParameterOfTest() {
  const testing::TestInfo* test = testing::UnitTest::GetInstance()->current_test_info();
  if (test == nullptr) return "";
  std::string text;
  for (const char* part : {test->type_param(), test->value_param()}) {
    for (const std::string& word : Split(part == nullptr ? "" : part, ' ')) {
      if (word.find("0x") == std::string::npos) text += word + " ";
    }
  }
  return text;
}

// One prepared call, for a test that looks at the results afterwards.
void CallOnce(const Description& description) {
  if (description.gpus) {
    try {
      Sampler(description, RealClock()).MeanOf(1);
    } catch (const GpuUnavailable&) {
      // The test itself skipped this workload too.
    }
    return;
  }
  if (description.reset) description.reset(1);
  description.body(1);
}

// Lists the workloads that must be replayed before their test holds a GPU, a port or a file.
void ListIfReplayedAhead(const Assignment& assignment, bool is_replayed,
                         const Description& description) {
  if (!is_replayed || !(assignment.lists_all || TestUsesExclusiveGpu()))
    return CallOnce(description);
  CheckDescription(description);
  Sampler sampler(description, RealClock());
  const Profile profile = WarmUp(sampler, Seconds::max());
  WriteAll(assignment.listing_file, Encode(ListedWorkload{description, profile}) + "\n");
}

}  // namespace

void ActAsWorker(const Assignment& assignment, const AssertionRequest& assertion) {
  if (has_served) return;
  for (std::size_t i = 0; i < assertion.workloads.size(); ++i) {
    if (WorkerKeyOf(assertion, i) == assignment.key)
      return Serve(assignment, assertion.workloads[i]);
  }
  for (const Description& description : assertion.workloads) {
    if (assignment.listing_file >= 0) {
      ListIfReplayedAhead(assignment, assertion.name == kNoRegression, description);
    }
    if (assignment.call_the_rest) CallOnce(description);
  }
}

void Serve(const Assignment& assignment, const Description& description) {
  Channel channel((Descriptor(assignment.socket)));
  try {
    DiscardOutput();
    std::ignore = ::access(kWorkloadMark, F_OK);
    if (assignment.count_cores) WaitForOtherThreads();
    Sampler sampler(description, RealClock());
    sampler.LimitCalls(assignment.most_calls);
    Ready ready{WorkOf(description), {}, {}, description.tolerance, description.host_tolerance};
    if (assignment.count) {
      ready.counts = CountWorkload(sampler, *assignment.count);
    } else {
      ready.profile = ProfileWorkload(sampler, ProfileOptionsFor(assignment));
    }
    ready.libraries = ListLoadedLibraries();
    ready.calls = sampler.calls();
    ready.parameter = ParameterOfTest();
    channel.Send(Encode(std::move(ready)));
    FollowOrders(channel, sampler);
  } catch (const OutOfCalls&) {
    channel.Send(Encode(Threw{"", /*is_out_of_calls=*/true}));
    ::_exit(0);
  } catch (...) {
    channel.Send(Encode(Threw{CaughtException().text}));
    ::_exit(0);
  }
  has_served = true;
  // The rest of the test may trip over the workloads that are now passed over.
  const rlimit no_core{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core);
}

void ReportAbsence(const Assignment& assignment, const Absent& absent) {
  if (has_served) return;
  std::fflush(nullptr);
  Channel(Descriptor(assignment.socket)).Send(Encode(absent));
  ::_exit(0);
}

}  // namespace peakgate

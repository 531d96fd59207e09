#include "client/counting.h"

#include <sys/resource.h>
#include <algorithm>
#include "client/callgrind.h"
#include "client/event_counter.h"
#include "client/heap_placement.h"
#include "client/heap_watch.h"
#include "client/tracer.h"

namespace peakgate {
namespace {

// Makes prepared calls, with `before` and `after` right around each batch of them.
void CallBetween(Sampler& sampler, const internal::Loop& body, int calls,
                 const std::function<void()>& before, const std::function<void()>& after) {
  if (&body == &sampler.description().body) sampler.SpendCalls(static_cast<std::uint64_t>(calls));
  const internal::Loop loop = [&](std::uint64_t count) {
    before();
    body(count);
    after();
  };
  const int batch = sampler.Prepares() ? 1 : calls;
  for (int done = 0; done < calls; done += batch) {
    sampler.Prepare();
    sampler.Time(loop, static_cast<std::uint64_t>(batch));
  }
}

// Many, so that what only some calls do counts too. A power of two, so that it seldom changes.
int CallsToCount(const CountOrder& order, const Sampler& sampler, Seconds call) {
  if (order.calls > 0) return order.calls;
  const bool may_be_simulated = order.metric == Metric::kInstructions;
  const Seconds length(may_be_simulated ? 0.002 : 0.02);
  const int most = sampler.Prepares() && may_be_simulated ? 4 : 1024;
  int calls = 1;
  while (calls < most && 2 * calls * call <= length) calls *= 2;
  return calls;
}

double PageFaults() {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_minflt + usage.ru_majflt);
}

Counts CountFirstCall(Sampler& sampler, const CountOrder& order) {
  Counts counts;
  if (order.traces) {
    counts.trace = TraceWorkload(sampler, Seconds(0));
  } else {
    counts.first_call_seconds = sampler.MeanOf(1);
  }
  return counts;
}

Counts CountHeapUse(Sampler& sampler, const CountOrder& order) {
  Counts counts;
  const HeapWatch watch;
  counts.why_not = watch.WhyBlind();
  if (!counts.why_not.empty()) return counts;
  const auto call = [&] {
    CallBetween(
        sampler, sampler.description().body, 1, [&] { watch.Start(); }, [&] { watch.Stop(); });
  };
  // What the first call sets up for good is memory that the workload needs, but is no cost of each
  // call.
  const bool traces_peak = order.traces && order.metric == Metric::kPeakMemory;
  if (traces_peak) HeapWatch::NoteSites(order.metric);
  call();
  const Stopwatch second_call(sampler.clock());
  call();
  counts.calls = CallsToCount(order, sampler, second_call.Elapsed());
  if (order.traces && !traces_peak) HeapWatch::NoteSites(order.metric);
  const HeapTotals before = HeapWatch::totals();
  const double faults = PageFaults();
  for (int i = 0; i < counts.calls; ++i) call();
  if (!sampler.Prepares()) counts.page_faults = (PageFaults() - faults) / counts.calls;
  const HeapTotals after = HeapWatch::totals();
  counts.allocations = (after.allocations - before.allocations) / counts.calls;
  counts.allocated_bytes = (after.bytes - before.bytes) / counts.calls;
  counts.peak_bytes = after.peak_bytes;
  if (order.traces) counts.trace = EncodeTrace(HeapWatch::Sites());
  return counts;
}

Counts CountInstructions(Sampler& sampler, const CountOrder& order) {
  const Description& description = sampler.description();
  Counts counts;
  sampler.MeanOf(1);
  const Stopwatch second_call(sampler.clock());
  sampler.MeanOf(1);
  counts.calls = CallsToCount(order, sampler, second_call.Elapsed());
  if (callgrind::IsRunning()) {
    callgrind::StartInstrumenting();
    // The tool takes the second half of the files for the cost of the loop itself.
    for (const internal::Loop* body : {&description.body, &description.empty_body}) {
      CallBetween(sampler, *body, counts.calls, callgrind::ZeroCounts, callgrind::WriteCounts);
    }
    return counts;
  }
  const auto count = [&](const internal::Loop& body) {
    const EventCounter counter = EventCounter::OfInstructions();
    if (counter.WhyNot().empty()) {
      CallBetween(
          sampler, body, counts.calls, [&] { counter.Start(); }, [&] { counter.Stop(); });
    }
    counts.why_not += counts.why_not.empty() ? counter.WhyNot() : "";
    return counter.Read();
  };
  const double all = count(description.body);
  const double loop = count(description.empty_body);
  if (counts.why_not.empty() && all == 0)
    counts.why_not = "the CPU's instruction counter stays at zero";
  if (counts.why_not.empty()) counts.instructions = std::max(all - loop, 0.0) / counts.calls;
  return counts;
}

}  // namespace

Counts CountWorkload(Sampler& sampler, const CountOrder& order) {
  Counts counts;
  // To settle the heap would map the pages that a first call pays for.
  if (order.metric == Metric::kFirstCallTime) return CountFirstCall(sampler, order);
  SettleHeap(order.layout);
  RunAtStackOffset(order.layout, [&] {
    counts = order.metric == Metric::kInstructions ? CountInstructions(sampler, order)
                                                   : CountHeapUse(sampler, order);
  });
  return counts;
}

}  // namespace peakgate

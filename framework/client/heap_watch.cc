#include "client/heap_watch.h"

#include <dlfcn.h>
#include <unwind.h>
#include <atomic>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <vector>
#include "client/loaded_libraries.h"

namespace peakgate {
namespace {

using CallStack = std::vector<std::uintptr_t>;

struct AllocationSites {
  Metric metric = Metric::kAllocations;
  std::atomic<std::uint64_t> events{0};
  std::mutex mutex;
  std::map<CallStack, double> weights;
};

std::atomic<std::uint64_t> allocation_count{0};
std::atomic<std::uint64_t> allocated_bytes{0};
std::atomic<std::ptrdiff_t> held_bytes{0};
std::atomic<std::ptrdiff_t> most_held_bytes{0};
std::atomic<AllocationSites*> allocation_sites{
    nullptr};  // never freed: a thread may still be in a hook

CallStack StackFrom(const void* caller) {
  constexpr std::size_t kMostFrames = 32;
  struct Walk {
    std::uintptr_t first;
    CallStack stack;
  } walk{reinterpret_cast<std::uintptr_t>(caller), {}};
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* argument) {
        Walk& so_far = *static_cast<Walk*>(argument);
        const std::uintptr_t address = _Unwind_GetIP(context);
        if (address == so_far.first || !so_far.stack.empty()) so_far.stack.push_back(address - 1);
        return so_far.stack.size() < kMostFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &walk);
  return walk.stack.empty() ? CallStack{walk.first - 1} : walk.stack;
}

void NoteSite(AllocationSites& sites, const HeapEvent& event) {
  // Past this many, only a sample is unwound. The stride is a prime, so as to miss no loop's part.
  constexpr std::uint64_t kMostInFull = 200000;
  constexpr std::uint64_t kStride = 101;
  constexpr std::size_t kLargeBytes = 64 << 10;
  if (event.held_bytes < 0 || !(event.is_allocation || sites.metric == Metric::kPeakMemory)) return;
  double weight =
      sites.metric == Metric::kAllocations ? 1 : static_cast<double>(event.requested_bytes);
  if (const std::uint64_t number = ++sites.events;
      number > kMostInFull && event.requested_bytes < kLargeBytes) {
    if (number % kStride != 0) return;
    weight *= kStride;
  }
  CallStack stack = StackFrom(event.caller);
  const std::lock_guard<std::mutex> lock(sites.mutex);
  sites.weights[std::move(stack)] += weight;
}

void ObserveHeap(const HeapEvent& event) {
  if (event.is_allocation) {
    ++allocation_count;
    allocated_bytes += event.requested_bytes;
  }
  const std::ptrdiff_t held = held_bytes += event.held_bytes;
  for (std::ptrdiff_t most = most_held_bytes;
       held > most && !most_held_bytes.compare_exchange_weak(most, held);) {
  }
  if (AllocationSites* sites = allocation_sites) NoteSite(*sites, event);
}

}  // namespace

HeapWatch::HeapWatch()
    : observe_(
          reinterpret_cast<void (*)(HeapObserver)>(::dlsym(RTLD_DEFAULT, kObserveHeapSymbol))) {}

std::string HeapWatch::WhyBlind() const {
  if (observe_ == nullptr)
    return "the library that hooks the allocator is not loaded, as in a static program; link the "
           "suite dynamically";
  Start();
  void* volatile block = std::malloc(1);
  const bool sees_malloc = allocation_count > 0;
  std::free(block);
  allocation_count = 0;
  block = ::operator new(1);
  const bool sees_new = allocation_count > 0;
  ::operator delete(block);
  Stop();
  most_held_bytes = 0;
  if (!sees_malloc)
    return "the program has a malloc of its own; link its allocator as a shared library";
  return sees_new ? ""
                  : "the program has an operator new of its own, which does not call malloc; link "
                    "the suite without it";
}

void HeapWatch::Start() const {
  held_bytes = 0;
  observe_(ObserveHeap);
}

void HeapWatch::Stop() const {
  if (observe_ != nullptr) observe_(nullptr);
}

HeapTotals HeapWatch::totals() {
  return {static_cast<double>(allocation_count), static_cast<double>(allocated_bytes),
          static_cast<double>(most_held_bytes)};
}

void HeapWatch::NoteSites(Metric metric) {
  StackFrom(nullptr);  // the unwinder's first use allocates, and takes the loader's lock
  auto sites = std::make_unique<AllocationSites>();
  sites->metric = metric;
  allocation_sites = sites.release();
}

Trace HeapWatch::Sites() {
  AllocationSites& sites = *allocation_sites;
  const std::lock_guard<std::mutex> lock(sites.mutex);
  const CodeMap code;
  Trace trace = code.EmptyTrace();
  double total = 0;
  for (const auto& site : sites.weights) total += site.second;
  for (const auto& [stack, weight] : sites.weights) {
    if (weight > 0)
      trace.stacks.push_back({code.FramesOf(stack.data(), stack.size()), false, weight / total});
  }
  return trace;
}

}  // namespace peakgate

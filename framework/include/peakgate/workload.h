#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "peakgate/do_not_optimize.h"
#include "peakgate/gpu.h"
#include "peakgate/internal/precision_of.h"
#include "peakgate/machine.h"

namespace peakgate {
namespace internal {

// Calls the user's callable a given number of times.
using Loop = std::function<void(std::uint64_t)>;

// The loop is compiled with the callable, so a call costs no indirection.
template <typename Callable>
__attribute__((noinline, aligned(64))) void Repeat(Callable& callable, std::uint64_t calls) {
  for (; calls != 0; --calls) {
    if constexpr (std::is_void_v<decltype(callable())>) {
      callable();
      asm volatile("" : : : "memory");
    } else {
      const auto& result = callable();
      DoNotOptimize(result);
    }
  }
}

template <typename Callable>
Loop MakeLoop(Callable callable) {
  static_assert(std::is_invocable_v<Callable&>, "peakgate needs a callable with no parameters");
  // Shared, so that a move-only callable works and copies of a workload run the same state.
  return [shared = std::make_shared<Callable>(std::move(callable))](std::uint64_t calls) {
    Repeat(*shared, calls);
  };
}

// What the user said, unchecked: the assertion checks it, where a mistake can fail the test.
struct Description {
  Loop body;
  Loop empty_body;  // compiled with the body's flags, to tell when the body does nothing
  Loop reset;
  std::string name;
  std::optional<double> flops;
  Precision precision = Precision::kFp64;
  std::optional<Unit> unit;
  std::optional<double> bytes;
  std::optional<double> read_bytes;  // with written_bytes, what `bytes` is the sum of
  std::optional<double> written_bytes;
  bool has_traffic_twice = false;  // so that one count would be lost
  std::optional<Level> level;
  std::optional<double> working_set_bytes;
  std::optional<double> items;
  std::optional<int> threads;
  std::optional<double> tolerance;
  std::optional<double> percentile;
  bool cold_cache = false;
  std::optional<std::vector<Gpu>> gpus;  // unset for a workload on the CPU
  std::optional<void*> stream;
  std::optional<double> host_tolerance;
  bool host_only = false;
  std::optional<std::int64_t> size;  // in a Sweep, which adds it to the name
};

}  // namespace internal

// Describes a piece of work. Nothing runs until an assertion or Measure() takes it.
// On a temporary, each option returns a value, so that a chain never dangles.
class Workload {
 public:
  template <typename Callable,
            typename = std::enable_if_t<!std::is_same_v<std::decay_t<Callable>, Workload>>>
  explicit Workload(Callable callable) {
    description_.body = internal::MakeLoop(std::move(callable));
    description_.empty_body = internal::MakeLoop([] {});
  }

  // Arithmetic operations on `T` in one call. A multiply-add counts as two.
  template <typename T>
  Workload& Flops(double count, std::optional<Unit> unit = std::nullopt) & {
    constexpr std::optional<Precision> kPrecision = internal::PrecisionOf<std::remove_cv_t<T>>();
    static_assert(
        kPrecision.has_value(),
        "Flops<T> takes float, double, int8_t, peakgate::Fp16, Bf16, Tf32, Fp8 or a vendor's "
        "half type; count other work with Items()");
    description_.flops = count;
    description_.precision = *kPrecision;
    description_.unit = unit;
    return *this;
  }
  template <typename T>
  Workload Flops(double count, std::optional<Unit> unit = std::nullopt) && {
    return std::move(Flops<T>(count, unit));
  }

  // Tells workloads in one test apart.
  Workload& Name(std::string text) & {
    description_.name = std::move(text);
    return *this;
  }
  Workload Name(std::string text) && { return std::move(Name(std::move(text))); }

  // Bytes read plus bytes written in one call. The level defaults to the one that the footprint
  // fits.
  Workload& Bytes(double count, std::optional<Level> level = std::nullopt) & {
    description_.bytes = count;
    description_.has_traffic_twice |= description_.read_bytes || description_.written_bytes;
    description_.level = level;
    return *this;
  }
  Workload Bytes(double count, std::optional<Level> level = std::nullopt) && {
    return std::move(Bytes(count, level));
  }

  // In place of Bytes(), for the peak of a loop with the same mix of reads and writes.
  Workload& Reads(double bytes, std::optional<Level> level = std::nullopt) & {
    return SetTraffic(description_.read_bytes, bytes, level);
  }
  Workload Reads(double bytes, std::optional<Level> level = std::nullopt) && {
    return std::move(Reads(bytes, level));
  }
  Workload& Writes(double bytes, std::optional<Level> level = std::nullopt) & {
    return SetTraffic(description_.written_bytes, bytes, level);
  }
  Workload Writes(double bytes, std::optional<Level> level = std::nullopt) && {
    return std::move(Writes(bytes, level));
  }

  // The footprint, where it differs from the traffic.
  Workload& WorkingSet(double bytes) & {
    description_.working_set_bytes = bytes;
    return *this;
  }
  Workload WorkingSet(double bytes) && { return std::move(WorkingSet(bytes)); }

  // Items handled in one call.
  Workload& Items(double count) & {
    description_.items = count;
    return *this;
  }
  Workload Items(double count) && { return std::move(Items(count)); }

  // Cores used.
  Workload& Threads(int count) & {
    description_.threads = count;
    return *this;
  }
  Workload Threads(int count) && { return std::move(Threads(count)); }

  // The slowdown allowed, as a share: 0.05 is 5%.
  Workload& Tolerance(double share) & {
    description_.tolerance = share;
    return *this;
  }
  Workload Tolerance(double share) && { return std::move(Tolerance(share)); }

  // The statistic judged in place of the median: 99 and 0.99 both mean the 99th percentile.
  Workload& Percentile(double p) & {
    description_.percentile = p;
    return *this;
  }
  Workload Percentile(double p) && { return std::move(Percentile(p)); }

  // Evicts the caches before each call, untimed.
  Workload& ColdCache() & {
    description_.cold_cache = true;
    return *this;
  }
  Workload ColdCache() && { return std::move(ColdCache()); }

  // Runs before each call, untimed.
  template <typename Callable>
  Workload& Reset(Callable callable) & {
    description_.reset = internal::MakeLoop(std::move(callable));
    return *this;
  }
  template <typename Callable>
  Workload Reset(Callable callable) && {
    return std::move(Reset(std::move(callable)));
  }

  // Where it runs. The first GPU is the current device during a call. A call is timed by the wall
  // clock, until all of these GPUs have finished.
  Workload& On(std::vector<Gpu> gpus) & {
    description_.gpus = std::move(gpus);
    return *this;
  }
  Workload On(std::vector<Gpu> gpus) && { return std::move(On(std::move(gpus))); }
  Workload& On(std::initializer_list<Gpu> gpus) & { return On(std::vector<Gpu>(gpus)); }
  Workload On(std::initializer_list<Gpu> gpus) && { return std::move(On(gpus)); }
  Workload& On(Gpu gpu) & { return On(std::vector<Gpu>(1, gpu)); }
  Workload On(Gpu gpu) && { return std::move(On(gpu)); }

  // The cudaStream_t or hipStream_t of the first GPU that takes all the work. The device's time on
  // it is then judged, without launch gaps and the host's work.
  Workload& Stream(void* stream) & {
    description_.stream = stream;
    return *this;
  }
  Workload Stream(void* stream) && { return std::move(Stream(stream)); }

  // With Stream(): fails EXPECT_NO_REGRESSION when the host's time for a call grows by more than
  // this share. Without it, such growth is only reported.
  Workload& HostTolerance(double share) & {
    description_.host_tolerance = share;
    return *this;
  }
  Workload HostTolerance(double share) && { return std::move(HostTolerance(share)); }

  // In place of On(): a call queues work on a GPU, and only the host's time for that is meant.
  Workload& HostOnly() & {
    description_.host_only = true;
    return *this;
  }
  Workload HostOnly() && { return std::move(HostOnly()); }

  const internal::Description& description() const { return description_; }

 private:
  friend class Sweep;

  Workload& SetTraffic(std::optional<double>& part, double bytes, std::optional<Level> level) {
    const bool has_parts = description_.read_bytes || description_.written_bytes;
    description_.has_traffic_twice |= part || (description_.bytes && !has_parts);
    part = bytes;
    description_.bytes =
        description_.read_bytes.value_or(0) + description_.written_bytes.value_or(0);
    if (level) description_.level = level;
    return *this;
  }

  internal::Description description_;
};

}  // namespace peakgate

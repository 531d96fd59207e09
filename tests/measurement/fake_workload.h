#pragma once

#include <cstdint>
#include <optional>

#include "measurement/budget.h"
#include "measurement/fake_clock.h"
#include "measurement/profile.h"

namespace peakgate {

// A workload whose calls only move the clock. Its description may be changed before sampling.
struct FakeWorkload {
  FakeWorkload(FakeClock& clock, double call_seconds)
      : description{.body = [&clock, call_seconds](
                                std::uint64_t calls) { clock.Advance(calls * call_seconds); },
                    .empty_body = [](std::uint64_t) {}},
        sampler(description, clock) {}
  FakeWorkload(const FakeWorkload&) = delete;
  FakeWorkload& operator=(const FakeWorkload&) = delete;

  Profile TakeProfile() { return ProfileWorkload(sampler, {}); }

  Description description;
  Sampler sampler;
};

}  // namespace peakgate

#pragma once

#include <cstdint>
#include <optional>

#include "base/budget.h"
#include "client/profile.h"
#include "subjects/live_workload.h"
#include "support/fake_clock.h"

namespace peakgate {

// A workload whose calls only move the clock. Its options may be changed before sampling.
struct FakeWorkload final : LiveWorkload {
  FakeWorkload(FakeClock& clock, double call_seconds)
      : options{.body = [&clock, call_seconds](
                            std::uint64_t calls) { clock.Advance(calls * call_seconds); },
                .empty_body = [](std::uint64_t) {}},
        sampler(options, clock) {}
  FakeWorkload(const FakeWorkload&) = delete;
  FakeWorkload& operator=(const FakeWorkload&) = delete;

  Profile TakeProfile() { return ProfileWorkload(sampler, {}); }

  const Description& description() const override { return options; }
  Clock& clock() const override { return sampler.clock(); }
  Profile WarmUp(const Budget& /*budget*/) override { return TakeProfile(); }
  Profile WarmUpLonger() override { return TakeProfile(); }
  double Sample(const Slice& slice) override { return sampler.Sample(slice); }
  double TypicalTime(const Profile& profile, Seconds duration) override {
    return sampler.StatisticOf(sampler.SampleCalls(profile, duration));
  }
  void InItsPlace(const std::function<void()>& probe) override { probe(); }

  Description options;
  Sampler sampler;
};

}  // namespace peakgate

#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <random>
#include <utility>
#include <vector>

#include "gate/pairs.h"
#include "subjects/gtest/worker_pairs.h"
#include "support/fake_clock.h"

namespace peakgate {

// What the workers of one comparison share.
struct FakeHost {
  FakeClock clock;
  std::mt19937 random{1};
  std::function<double()> process_bias = [] { return 0.0; };  // both are logarithms
  std::function<double()> slice_noise = [] { return 0.0; };
  std::function<double()> wait = [] { return 0.0; };  // for a CPU, in one slice
  double wait_for_each_second = 0;  // of work, as where threads have too few cores
  const Worker* cache_owner = nullptr;
  int alive = 0;
  int most_alive = 0;
  std::vector<Assignment> assignments;
};

struct FakeProgram {
  double call_seconds = 1e-4;
  double set_up_seconds = 0.01;
  DeclaredWork work;
  bool does_nothing = false;
  bool caller_only = false;
  std::uint64_t cold_calls = 0;   // these take three times as long after another worker's turn
  std::uint64_t stall_every = 0;  // calls
  double stall_chance = 0;        // of each call
  double stall_seconds = 0;
  double growth = 0;      // of each call over the first, for each that came before
  double slow_share = 0;  // of the processes, which take twice as long
  double first_call_seconds = 0;
  double reset_seconds = 0;
  double own_bytes = 0;
  std::function<bool()> throttles;  // for a turn on a GPU, which then takes half as long again
};

class FakeWorker final : public Worker {
 public:
  FakeWorker(FakeHost& host, const FakeProgram& program)
      : host_(&host),
        program_(program),
        seconds_(program.call_seconds * std::exp(host.process_bias())),
        ready_{program.work,
               {Seconds(seconds_),
                Seconds(seconds_ + program.reset_seconds),
                {.caller_only = program.caller_only},
                program.does_nothing}} {
    if (program.slow_share > 0 && std::bernoulli_distribution(program.slow_share)(host.random))
      seconds_ *= 2;
    ready_.profile.first_call = Seconds(program.first_call_seconds);
    ready_.profile.on_device = static_cast<bool>(program.throttles);
    host.most_alive = std::max(host.most_alive, ++host.alive);
    host.clock.Advance(program.set_up_seconds);
  }
  FakeWorker(const FakeWorker&) = delete;
  FakeWorker& operator=(const FakeWorker&) = delete;
  ~FakeWorker() override { --host_->alive; }

  const Ready& ready() const override { return ready_; }

  std::vector<double> Run(const Order& order) override {
    if (std::exchange(host_->cache_owner, this) != this) cold_left_ = program_.cold_calls;
    std::vector<double> samples(order.repeats);
    throttled_ = program_.throttles && program_.throttles();
    turns_.clear();
    for (double& sample : samples) {
      const double lead_in = Call(order.slice.lead_in);
      const double work = Call(order.slice.calls);
      const double wait = host_->wait() + host_->wait_for_each_second * (lead_in + work);
      host_->clock.Advance(wait);
      const double slice = (work + wait) * (throttled_ ? 1.5 : 1);
      const auto calls = static_cast<double>(order.slice.lead_in + order.slice.calls);
      sample = slice / order.slice.calls;
      turns_.push_back(
          {(lead_in + slice) / calls, wait / calls, 0, throttled_, (lead_in + work) / calls});
    }
    return samples;
  }

  Turn turn(std::size_t repeat) const override { return turns_.at(repeat); }
  std::uint64_t calls() const override { return calls_; }
  double OwnBytes() const override { return program_.own_bytes; }

 private:
  double Call(std::uint64_t calls) {
    const std::uint64_t cold = std::min(calls, cold_left_);
    cold_left_ -= cold;
    double seconds = (calls + 2 * cold) * seconds_ * std::exp(host_->slice_noise()) *
                     (1 + program_.growth * calls_);
    std::uint64_t stalls = 0;
    if (const std::uint64_t every = program_.stall_every) stalls = (calls_ % every + calls) / every;
    if (program_.stall_chance > 0)
      stalls =
          std::binomial_distribution<std::uint64_t>(calls, program_.stall_chance)(host_->random);
    seconds += stalls * program_.stall_seconds;
    calls_ += calls;
    host_->clock.Advance(seconds + calls * program_.reset_seconds);
    return seconds;
  }

  FakeHost* host_;
  FakeProgram program_;
  double seconds_;
  Ready ready_;
  std::uint64_t cold_left_ = 0;
  std::uint64_t calls_ = 0;
  std::vector<Turn> turns_;
  bool throttled_ = false;
};

inline StartWorker StarterOf(FakeHost& host, const FakeProgram& program) {
  return [&host, program](const Assignment& assignment) {
    host.assignments.push_back(assignment);
    return std::make_unique<FakeWorker>(host, program);
  };
}

inline WorkerPairing RequestFor(FakeHost& host, const FakeProgram& old_program,
                                const FakeProgram& new_program) {
  WorkerPairing request;
  request.start_old = StarterOf(host, old_program);
  request.start_new = StarterOf(host, new_program);
  request.new_may_run_twice = true;
  request.seed = static_cast<std::uint32_t>(host.random());
  return request;
}

// With a tolerance of 3%.
inline Comparison Compare(const WorkerPairing& request, const Budget& budget, Clock& clock) {
  return RunPairs(*MakeWorkerPairs(request, clock), kTimeMetric, 0.03, budget, clock);
}

inline bool IsPinned(const Comparison& comparison) {
  return comparison.schedule == Schedule::kTurnsOnOneCpu;
}

}  // namespace peakgate

#include "client/tracer.h"

#include <linux/perf_event.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <unistd.h>
#include <algorithm>
#include <map>
#include <thread>
#include "base/averages.h"
#include "client/event_counter.h"

namespace peakgate {
namespace {

constexpr int kMeanPauseMicroseconds = 150;
constexpr int kSpinningRank = 3;

struct WatchState {
  std::atomic<bool> ending{false};
  std::atomic<int> moments{0};
};

// Its threads still wait for a CPU where they were last seen.
bool IsRepeat(const Moment& moment) {
  return std::all_of(moment.begin(), moment.end(), [](const Look& look) { return look.is_repeat; });
}

std::vector<Moment> WatchThreads(ThreadWatch& watch, WatchState& state) {
  ::prctl(PR_SET_TIMERSLACK, 1);
  // Pauses of one length could fall into step with the calls.
  auto seed = static_cast<unsigned>(RealClock().Now().count());
  std::vector<Moment> moments;
  while (!state.ending) {
    ::usleep(kMeanPauseMicroseconds / 2 + ::rand_r(&seed) % (kMeanPauseMicroseconds + 1));
    if (!IsStackCaptureOn()) continue;
    moments.push_back(watch.LookAtThreads());
    if (!IsRepeat(moments.back())) ++state.moments;
  }
  return moments;
}

struct CallCosts {
  double seconds = 0;
  double page_faults = 0;
  double system_seconds = 0;
  std::optional<double> branch_misses;
};

void AddUsage(double sign, CallCosts& costs) {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  costs.page_faults += sign * static_cast<double>(usage.ru_minflt + usage.ru_majflt);
  costs.system_seconds += sign * (usage.ru_stime.tv_sec + 1e-6 * usage.ru_stime.tv_usec);
}

// Returns the means of a call.
CallCosts CallWhileWatched(Sampler& sampler, Seconds duration, const WatchState& state) {
  // On a busy machine the watch gets few turns, and so more time.
  const double wanted = duration / std::chrono::microseconds(4 * kMeanPauseMicroseconds);
  const Stopwatch stopwatch(sampler.clock());
  const EventCounter branch_misses(PERF_TYPE_HARDWARE, {PERF_COUNT_HW_BRANCH_MISSES});
  CallCosts sum;
  std::uint64_t calls = 0;
  std::uint64_t batch = 1;
  while (calls == 0 || stopwatch.Elapsed() < (state.moments < wanted ? 4 : 1) * duration) {
    sampler.Prepare();
    AddUsage(-1, sum);
    branch_misses.Start();
    SetStackCapture(true);
    sum.seconds += sampler.Time(sampler.description().body, batch);
    SetStackCapture(false);
    branch_misses.Stop();
    AddUsage(1, sum);
    calls += batch;
    if (!sampler.Prepares()) {
      batch = std::min(16 * batch, CallsFor(Seconds(0.005), Seconds(sum.seconds / calls)));
    }
  }
  CallCosts mean{sum.seconds / calls, sum.page_faults / calls, sum.system_seconds / calls};
  if (branch_misses.WhyNot().empty() && branch_misses.Read() > 0)
    mean.branch_misses = branch_misses.Read() / calls;
  return mean;
}

// The threads of the lowest rank are the ones that the others wait for.
int RankOf(const Look& look, const CodeMap& code) {
  if (look.state == Look::State::kRunning)
    return code.IsSpinning(look.stack->addresses[0]) ? kSpinningRank : 0;
  if (look.state == Look::State::kAsleep) return 0;
  return look.state == Look::State::kOtherAsleep ? 1 : 2;
}

std::string IdentityOf(const TracedStack& stack) {
  std::string bytes(reinterpret_cast<const char*>(stack.frames.data()),
                    stack.frames.size() * sizeof(Frame));
  return bytes.append(stack.asleep ? "a" : "r").append(stack.all_spin ? "s" : "w");
}

template <typename Test>
void EraseIf(Moment& moment, Test test) {
  moment.erase(std::remove_if(moment.begin(), moment.end(), test), moment.end());
}

}  // namespace

Trace SumUp(std::vector<Moment> moments) {
  const CodeMap code;
  Trace trace = code.EmptyTrace();
  std::map<std::string, std::size_t> places;  // of each stack in the trace
  std::vector<double> threads;
  double running = 0;
  double counted = 0;
  for (Moment& moment : moments) {
    const auto runs = [](const Look& look) { return look.state == Look::State::kRunning; };
    threads.push_back(std::count_if(moment.begin(), moment.end(), runs));
    EraseIf(moment, [](const Look& look) { return !look.stack->done || look.stack->depth == 0; });
    if (moment.empty()) continue;
    int lowest = RankOf(moment.front(), code);
    for (const Look& look : moment) {
      lowest = std::min(lowest, RankOf(look, code));
      running += runs(look) ? 1 : 0;
      trace.spinning += runs(look) && code.IsSpinning(look.stack->addresses[0]) ? 1 : 0;
    }
    EraseIf(moment, [&](const Look& look) { return RankOf(look, code) > lowest; });
    // The wait is not that code's doing, and would give one look the weight of dozens.
    if (lowest != kSpinningRank && IsRepeat(moment)) continue;
    for (const Look& look : moment) {
      const TracedStack stack{code.FramesOf(look.stack->addresses.data(), look.stack->depth),
                              !runs(look), 0, lowest == kSpinningRank};
      const auto [place, is_new] = places.emplace(IdentityOf(stack), trace.stacks.size());
      if (is_new) trace.stacks.push_back(stack);
      trace.stacks[place->second].share += 1.0 / moment.size();
    }
    ++counted;
    trace.samples += IsRepeat(moment) ? 0 : 1;
  }
  for (TracedStack& stack : trace.stacks) stack.share /= counted;
  if (running > 0) trace.spinning /= running;
  if (!threads.empty()) trace.threads = static_cast<int>(Quantile(threads, 0.6));
  return trace;
}

std::string TraceWorkload(Sampler& sampler, Seconds duration) {
  static auto* const kWatches = new std::vector<ThreadWatch*>();  // never destroyed
  PrepareStackCapture();
  ThreadWatch& watch = *kWatches->emplace_back(
      new ThreadWatch(reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0))));
  WatchState state;
  std::vector<Moment> moments;
  std::thread watching([&] { moments = WatchThreads(watch, state); });
  CallCosts costs;
  try {
    costs = CallWhileWatched(sampler, duration, state);
  } catch (...) {
    state.ending = true;
    watching.join();
    throw;
  }
  state.ending = true;
  watching.join();
  Trace trace = SumUp(std::move(moments));
  trace.seconds = costs.seconds;
  trace.page_faults = costs.page_faults;
  trace.system_seconds = costs.system_seconds;
  trace.branch_misses = costs.branch_misses;
  return EncodeTrace(trace);
}

}  // namespace peakgate

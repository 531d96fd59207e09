#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <span>
#include <vector>

#include "core/system/error.h"
#include "machine/cpu/facts.h"
#include "machine/cpu/levels.h"
#include "machine/cpu/probe.h"
#include "machine/cpu/probe_loops.h"
#include "machine/cpu/probe_team.h"
#include "machine/cpu/stream_buffer.h"

namespace peakgate {
namespace {

// Below this a loop's own overhead would show, and every L1 holds it.
constexpr double kLeastBytesPerThread = 12 << 10;

class FillJob final : public ProbeJob {
 public:
  explicit FillJob(std::deque<StreamBuffer>& buffers) : buffers_(buffers) {}
  void Prepare(int /*thread*/) override {}
  void Work(int thread) override { buffers_[thread].Fill(); }

 private:
  std::deque<StreamBuffer>& buffers_;
};

// Each run times the best pattern so far and one of its close rivals, so that a pattern that was
// unlucky when the probe was made still wins in the end.
class BandwidthProbe final : public Probe, private ProbeJob {
 public:
  BandwidthProbe(const char* instruction_set, const std::vector<const StreamLoop*>& loops,
                 double footprint_bytes, int cores)
      : instruction_set_(instruction_set), team_(cores) {
    const Machine& machine = HostMachine();
    // Far past the caches, more bytes change nothing but the memory and time that the probe takes.
    const double total = std::min(footprint_bytes, FootprintFor(machine, Level::kMemory, cores));
    const double each = std::max(kLeastBytesPerThread, total / cores);
    for (int i = 0; i < cores; ++i) buffers_.emplace_back(static_cast<std::size_t>(each));
    FillJob fill(buffers_);
    team_.Time(fill, 1);

    // Past the caches, the warm-up fills them with this pattern's dirty lines: otherwise a short
    // run would leave its writes there and never pay for them.
    constexpr double kMostFlushBytes = 64 << 20;
    const double cached = CachedBytes(machine, cores) / cores;
    warm_up_bytes_ = each <= cached ? 2 * each : std::min(2 * cached, kMostFlushBytes);

    for (const StreamLoop* loop : loops) patterns_.push_back({loop});
    for (Pattern& pattern : patterns_) Time(pattern, 0);
    for (Pattern& pattern : patterns_) {
      if (IsRival(pattern)) Time(pattern, 1e-3);
    }
  }

  ProbeReading Run(std::chrono::duration<double> duration) override {
    Pattern& leader = patterns_[Leader()];
    for (std::size_t tried = 0; tried < patterns_.size(); ++tried) {
      rival_ = (rival_ + 1) % patterns_.size();
      if (&patterns_[rival_] == &leader || !IsRival(patterns_[rival_])) continue;
      duration /= 2;
      Time(patterns_[rival_], duration.count());
      break;
    }
    ProbeReading reading = Time(leader, duration.count());
    reading.peak = patterns_[Leader()].Peak();
    return reading;
  }

  std::string Describe() const override {
    return fmt::format("{} {}", instruction_set_, patterns_[Leader()].loop->name);
  }

 private:
  struct Pattern {
    const StreamLoop* loop = nullptr;
    int trials = 0;
    // In bytes a second. Threads that take turns with other work do not compete with each other for
    // a shared cache or the memory, so the sum of their rates is only a ceiling.
    double best_ceiling = 0;
    double best_side_by_side = 0;
    int trials_side_by_side = 0;

    double Peak() const { return trials_side_by_side >= 2 ? best_side_by_side : best_ceiling; }
  };

  std::size_t Leader() const {
    std::size_t leader = 0;
    for (std::size_t i = 1; i < patterns_.size(); ++i) {
      if (patterns_[i].Peak() > patterns_[leader].Peak()) leader = i;
    }
    return leader;
  }

  // One trial can be spoiled by an interruption of any length, so none is judged on one.
  bool IsRival(const Pattern& pattern) const {
    return pattern.trials < 2 || pattern.Peak() >= 0.85 * patterns_[Leader()].Peak();
  }

  ProbeReading Time(Pattern& pattern, double seconds) {
    constexpr double kLeastTimedBytes = 8 << 20;
    constexpr double kBlockBytes = kStreamBlockWords * sizeof(std::uint64_t);
    loop_ = pattern.loop;
    const double footprint_per_block = kBlockBytes * loop_->groups * loop_->arrays_per_group;
    const double traffic_per_block = kBlockBytes * loop_->groups * (loop_->reads + loop_->writes);
    const double bytes = std::max(kLeastTimedBytes, seconds * pattern.Peak() / team_.size());
    warm_up_blocks_ = static_cast<std::uint64_t>(std::ceil(warm_up_bytes_ / footprint_per_block));
    const int pieces = PiecesFor(seconds);
    timed_blocks_ = static_cast<std::uint64_t>(std::ceil(bytes / traffic_per_block / pieces));

    const TeamTime time = team_.Time(*this, pieces);
    const double each = static_cast<double>(timed_blocks_) * pieces * traffic_per_block;
    double ceiling = 0;
    for (const ThreadTime& thread : time.threads) ceiling += each / thread.running;
    pattern.best_ceiling = std::max(pattern.best_ceiling, ceiling);
    ++pattern.trials;
    if (team_.size() > 1 && time.Starved() > 0.1) {
      return {.reached = std::max(pattern.best_side_by_side, each * team_.size() / time.wall),
              .starved = time.Starved()};
    }
    const double rate = each * team_.size() / time.LongestRunning();
    pattern.best_side_by_side = std::max(pattern.best_side_by_side, rate);
    ++pattern.trials_side_by_side;
    return {.reached = rate, .starved = time.Starved()};
  }

  void Prepare(int thread) override { buffers_[thread].Advance(*loop_, warm_up_blocks_); }
  void Work(int thread) override { buffers_[thread].Advance(*loop_, timed_blocks_); }

  const char* instruction_set_;
  std::deque<StreamBuffer> buffers_;
  std::vector<Pattern> patterns_;
  std::size_t rival_ = 0;
  double warm_up_bytes_ = 0;  // of each thread
  const StreamLoop* loop_ = nullptr;
  std::uint64_t warm_up_blocks_ = 0;
  std::uint64_t timed_blocks_ = 0;
  ProbeTeam team_;
};

// For a mix that lies between those of two probes. So many of the bytes go at the rate of each.
class BlendedProbe final : public Probe {
 public:
  BlendedProbe(std::unique_ptr<Probe> first, std::unique_ptr<Probe> second, double second_share)
      : first_(std::move(first)), second_(std::move(second)), second_share_(second_share) {}

  ProbeReading Run(std::chrono::duration<double> duration) override {
    const ProbeReading a = first_->Run(duration / 2);
    const ProbeReading b = second_->Run(duration / 2);
    const auto blend = [&](double ProbeReading::*rate) {
      return 1 / ((1 - second_share_) / (a.*rate) + second_share_ / (b.*rate));
    };
    return {blend(&ProbeReading::peak), blend(&ProbeReading::reached), (a.starved + b.starved) / 2};
  }

  std::string Describe() const override {
    return fmt::format("{} and {}", first_->Describe(), second_->Describe());
  }

 private:
  std::unique_ptr<Probe> first_;
  std::unique_ptr<Probe> second_;
  double second_share_;
};

}  // namespace

std::unique_ptr<Probe> MakeBandwidthProbe(const ProbeLoops& loops, double footprint_bytes,
                                          int cores, StreamMix mix) {
  constexpr double kSameMix = 0.03;
  if (!(footprint_bytes > 0)) {
    throw Error("A bandwidth probe needs a footprint above 0 bytes, not {}.", footprint_bytes);
  }
  std::map<double, std::vector<const StreamLoop*>> by_written_share;
  for (const StreamLoop& loop : std::span(loops.streams, loops.stream_count)) {
    if (!mix.in_place && loop.arrays_per_group < loop.reads + loop.writes) continue;
    const double share = static_cast<double>(loop.writes) / (loop.reads + loop.writes);
    by_written_share[mix.written_share ? share : 0].push_back(&loop);
  }
  const auto probe_of = [&](const auto& entry) {
    return std::make_unique<BandwidthProbe>(loops.instruction_set, entry->second, footprint_bytes,
                                            cores);
  };
  const double wanted = mix.written_share.value_or(0);
  const auto above = by_written_share.lower_bound(wanted - kSameMix);
  if (above->first <= wanted + kSameMix) return probe_of(above);
  const auto below = std::prev(above);
  return std::make_unique<BlendedProbe>(probe_of(below), probe_of(above),
                                        (wanted - below->first) / (above->first - below->first));
}

}  // namespace peakgate

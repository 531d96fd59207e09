#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/affinity.h"
#include "base/clock.h"
#include "machine/cpu/facts.h"
#include "machine/cpu/probe.h"
#include "machine/cpu/probe_loops.h"
#include "machine/cpu/probe_team.h"

namespace peakgate {
namespace {

// A core that is shared with other work gets through fewer multiply-adds in a cycle, and one that
// is hot or among many busy ones has fewer cycles. Only the latter lowers the peak. So that is the
// most that any core has done in a cycle, times the clocks of this run.
class ComputeProbe final : public Probe, private ProbeJob {
 public:
  ComputeProbe(const ComputeLoop& loop, const ComputeLoop& one_chain, int cores)
      : loop_(loop), one_chain_(one_chain), team_(cores), clocks_(static_cast<std::size_t>(cores)) {
    SurveyCores();
  }

  ProbeReading Run(std::chrono::duration<double> duration) override {
    const TeamTime time = Time(team_, duration.count());
    double steps = 0;
    for (const double clock : clocks_) steps += std::min(most_steps_, most_for_a_clock_ * clock);
    // The threads of one physical core share its units.
    const auto physical = static_cast<double>(TheseHardwareFacts().topology.cores.size());
    if (physical > 0) steps *= std::min(1.0, physical / team_.size());
    const double reached = std::min(
        steps, static_cast<double>(steps_) * pieces_ * team_.size() / time.LongestRunning());
    const double flops = 2.0 * loop_.multiply_adds_per_step;
    return {flops * steps, flops * reached, time.Starved()};
  }

  std::string Describe() const override { return loop_.name; }

 private:
  // Some tens of microseconds, in which an idle CPU powers up its wide units.
  static constexpr double kWarmUpSeconds = 50e-6;

  // The workload's own core may be shared all the time.
  void SurveyCores() {
    constexpr std::size_t kMostCores = 4;
    ProbeTeam alone(1);
    for (int i = 0; i < 2; ++i) Time(alone, 0);
    const std::vector<CpuList>& cores = TheseHardwareFacts().topology.cores;
    const std::size_t count = std::min(cores.size(), kMostCores);
    for (std::size_t i = 0; i < count; ++i) {
      const ScopedAffinity there(cores[i * cores.size() / count]);
      Time(alone, 0.001);
    }
  }

  TeamTime Time(ProbeTeam& team, double seconds) {
    pieces_ = PiecesFor(seconds);
    steps_ = StepsFor(std::max(seconds / pieces_, kWarmUpSeconds));
    TeamTime time = team.Time(*this, pieces_);
    for (std::size_t i = 0; i < time.threads.size(); ++i) {
      const double steps = static_cast<double>(steps_) / time.threads[i].best_piece;
      most_steps_ = std::max(most_steps_, steps);
      most_for_a_clock_ = std::max(most_for_a_clock_, steps / clocks_[i]);
    }
    return time;
  }

  std::uint64_t StepsFor(double seconds) const {
    return static_cast<std::uint64_t>(std::max(1000.0, seconds * most_steps_));
  }

  void Prepare(int /*thread*/) override { loop_.run(StepsFor(kWarmUpSeconds), 1, 1); }
  void Work(int /*thread*/) override { loop_.run(steps_, 1, 1); }
  // At once, while the clock is still that of the wide units.
  void Finish(int thread) override {
    constexpr std::uint64_t kSteps = 8000;
    clocks_[thread] = 0;
    for (int i = 0; i < 4; ++i) {
      const Stopwatch stopwatch(RealClock());
      one_chain_.run(kSteps, 1, 1);
      clocks_[thread] = std::max(clocks_[thread], kSteps / stopwatch.Elapsed().count());
    }
  }

  ComputeLoop loop_;
  ComputeLoop one_chain_;
  ProbeTeam team_;
  std::vector<double> clocks_;  // steps of one chain in a second, for each thread of the last run
  std::uint64_t steps_ = 0;     // of a piece
  int pieces_ = 0;
  double most_steps_ = 0;  // in a second, on one core
  double most_for_a_clock_ = 0;
};

}  // namespace

std::unique_ptr<Probe> MakeComputeProbe(const ComputeLoop& loop, const ComputeLoop& one_chain,
                                        int cores) {
  return std::make_unique<ComputeProbe>(loop, one_chain, cores);
}

}  // namespace peakgate

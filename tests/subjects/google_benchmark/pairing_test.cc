#include <gmock/gmock.h>

#include <random>

#include "causes/both_sides.h"
#include "gate/judged.h"
#include "gate/pairs.h"
#include "subjects/google_benchmark/pairing.h"
#include "subjects/worker_fault.h"

namespace peakgate::gbench {
namespace {

struct Behaviour {
  double cpu_seconds = 1e-5;  // of an iteration, over all threads
  double asleep_seconds = 0;
  int threads = 1;
  double bytes = 0;
  bool sleeps_in_long_runs_only = false;
  double first_call_seconds = 0;
  double paused_seconds = 0;
  std::string name = "A";
};

// Two programs on a machine where only they move the clock.
class ModelRunner final : public Runner, public Clock {
 public:
  ModelRunner(Behaviour old_side, Behaviour new_side)
      : old_(std::move(old_side)), new_(std::move(new_side)) {}

  std::chrono::nanoseconds Now() override { return now_; }
  Execution Alone(Role side, const RunPlan& plan) override {
    return Model(side == Role::kOld ? old_ : new_, plan, free_cores);
  }
  std::pair<Execution, Execution> Together(const RunPlan& plan) override {
    if (port_is_shared || crashes_in_pairs)
      throw WorkerFault(WorkerFault::Kind::kDied, "new", "crashed", "");
    return {Model(old_, plan, 0.5), Model(new_, plan, 0.5)};
  }
  bool OldCopiesCollide(const RunPlan& /*plan*/) override { return port_is_shared; }

  Result Judge() {
    const Budget budget(*this, std::nullopt);
    const auto pairs = MakeBenchmarkPairs({this, [](Runner* /*not owned*/) {}}, std::nullopt);
    const Comparison comparison = RunPairs(*pairs, kTimeMetric, 0.03, budget, *this);
    return JudgedComparison(
        comparison, kTimeMetric, 0,
        IsWorse(comparison.judgement.change) ? FindChangedBehaviour(comparison) : Findings());
  }

  double free_cores = 2;
  bool port_is_shared = false;
  bool crashes_in_pairs = false;
  double absence_seconds = 0;  // from the CPU; it ends the new side's search at one iteration

 private:
  Execution Model(const Behaviour& side, const RunPlan& plan, double cores) {
    const double asleep =
        side.sleeps_in_long_runs_only && plan.repetitions == 1 && plan.min_seconds < 0.02
            ? 0
            : side.asleep_seconds;
    const double cpu = side.cpu_seconds * std::uniform_real_distribution(0.995, 1.005)(random_);
    Repetition row{.real_seconds = cpu / std::min<double>(cores, side.threads) + asleep,
                   .cpu_seconds = cpu / side.threads,
                   .iterations = std::ceil(plan.min_seconds / cpu)};
    if (&side == &new_ && plan.min_seconds < absence_seconds && plan.repetitions > 1) {
      row = {row.real_seconds + cpu, row.cpu_seconds + cpu, 1};
    }
    if (side.first_call_seconds >= plan.min_seconds) {
      row = {side.first_call_seconds, side.first_call_seconds, 1};
    }
    row.counters["bytes_per_second"] = side.bytes / row.cpu_seconds;
    const double iterations = row.iterations * plan.repetitions;
    const double paused = iterations * side.paused_seconds;
    now_ += std::chrono::milliseconds(30 + static_cast<int>(1000 * paused));
    return {.benchmark = {.name = side.name, .repetitions = std::vector(plan.repetitions, row)},
            .use = {.wall_seconds = iterations * row.real_seconds + paused,
                    .cpu_seconds = iterations * row.cpu_seconds * side.threads + paused,
                    .main_thread_seconds = iterations * row.cpu_seconds + paused,
                    .waits = asleep > 0 ? iterations : 1}};
  }

  Behaviour old_;
  Behaviour new_;
  std::chrono::nanoseconds now_{};
  std::mt19937 random_{1};
};

std::string InShort(const Result& result) {
  return fmt::format("{} {}", NameOf(result.verdict),
                     ByName(result.figures).at("shared_cpu") > 0 ? "together" : "in turn");
}

TEST(GbenchPairing, OneBusyThreadSharesACpuEvenBesideANeighbour) {
  EXPECT_EQ(InShort(ModelRunner({}, {}).Judge()), "pass together");
  EXPECT_EQ(InShort(ModelRunner({}, {.cpu_seconds = 5e-6}).Judge()), "improved together");
  ModelRunner busy({}, {.cpu_seconds = 1.1e-5});
  busy.free_cores = 0.4;
  const Result result = busy.Judge();
  EXPECT_EQ(InShort(result), "fail together");
  EXPECT_NEAR(ByName(result.figures).at("ratio"), 1.1, 0.01);
}

TEST(GbenchPairing, AddedSleepIsCaughtAlsoWhenTheFirstRunMissesIt) {
  for (const bool late : {false, true}) {
    const Result result =
        ModelRunner({}, {.asleep_seconds = 2e-6, .sleeps_in_long_runs_only = late}).Judge();
    EXPECT_EQ(InShort(result), "fail in turn");
    EXPECT_THAT(result.findings.at(0).cause, testing::HasSubstr("asleep"));
  }
}

TEST(GbenchPairing, LostThreadFailsOrIsInconclusiveOnABusyMachine) {
  ModelRunner runner({.threads = 2}, {});
  const Result result = runner.Judge();
  EXPECT_EQ(InShort(result), "fail in turn");
  EXPECT_EQ(result.findings.at(0).id, "lost-threads");
  runner.free_cores = 1;
  EXPECT_EQ(InShort(runner.Judge()), "inconclusive in turn");
}

TEST(GbenchPairing, ManualTimeAndProgramsThatCannotRunTwiceTakeTurns) {
  const Behaviour manual{.name = "A/manual_time"};
  EXPECT_EQ(InShort(ModelRunner(manual, manual).Judge()), "pass in turn");
  ModelRunner runner({}, {});
  runner.port_is_shared = true;
  EXPECT_EQ(InShort(runner.Judge()), "pass in turn");
}

TEST(GbenchPairing, CrashInAPairIsNotTakenForASharedPort) {
  ModelRunner runner({}, {});
  runner.crashes_in_pairs = true;
  EXPECT_THROW(runner.Judge(), WorkerFault);
}

TEST(GbenchPairing, SlowFirstCallDoesNotHideTheRest) {
  for (const double first : {0.003, 0.02, 0.6}) {
    const Result result = ModelRunner({.first_call_seconds = first},
                                      {.cpu_seconds = 2e-5, .first_call_seconds = first})
                              .Judge();
    EXPECT_EQ(result.verdict, Verdict::kFail) << first;
    EXPECT_NEAR(ByName(result.figures).at("ratio"), 2, 0.05) << first;
  }
}

TEST(GbenchPairing, FirstIterationFailsFromTwiceAsSlowAndAMillisecond) {
  const auto judge = [](double before, double after) {
    return ModelRunner({.first_call_seconds = before}, {.first_call_seconds = after}).Judge();
  };
  EXPECT_THAT(judge(0, 0.005).summary, testing::HasSubstr("slower first call"));
  EXPECT_EQ(judge(0.002, 0.005).verdict, Verdict::kFail);
  EXPECT_EQ(judge(0.003, 0.005).verdict, Verdict::kPass);
  EXPECT_EQ(judge(0, 0.0009).verdict, Verdict::kPass);
}

TEST(GbenchPairing, MostlyPausedLoopEndsWithinTheBudget) {
  for (const double paused : {1e-4, 1e-3, 1e-2}) {
    ModelRunner runner({.paused_seconds = paused}, {.paused_seconds = paused});
    EXPECT_EQ(runner.Judge().verdict, Verdict::kPass) << paused;
    EXPECT_LT(runner.Now(), std::chrono::seconds(15)) << paused;
  }
}

TEST(GbenchPairing, RunsThatTimedAlmostNothingAreMadeAgain) {
  for (const Behaviour& both : {Behaviour{}, Behaviour{.threads = 2}}) {
    ModelRunner runner(both, both);
    runner.absence_seconds = 0.004;
    EXPECT_EQ(runner.Judge().verdict, Verdict::kPass);
  }
}

TEST(GbenchPairing, OtherDeclaredWorkIsNoBaseline) {
  EXPECT_EQ(ModelRunner({.bytes = 64}, {.cpu_seconds = 2e-5, .bytes = 128}).Judge().verdict,
            Verdict::kNoBaseline);
  EXPECT_EQ(ModelRunner({.bytes = 64}, {.cpu_seconds = 2e-5, .bytes = 64}).Judge().verdict,
            Verdict::kFail);
}

TEST(GbenchPairing, TotalThatIgnoresTheIterationsIsNoDeclaredWork) {
  const auto run = [](double iterations) {
    const Repetition row{1e-6, 1e-6, iterations, {{"bytes_per_second", 64e6 / iterations}}};
    return Execution{.benchmark = {.repetitions = {row}}};
  };
  EXPECT_EQ(SteadyWork({run(100), run(100)}).bytes, 0);
  EXPECT_EQ(SteadyWork({run(100), run(140)}).bytes, 0);
}

}  // namespace
}  // namespace peakgate::gbench

// Failures that the BLAS and the machine cause, in a suite that is already built.

#include "causes/failures.h"
#include "diagnosis/host.h"
#include "end_to_end/consumer.h"
#include "fixture_paths.h"
#include "machine/cpu/facts.h"
#include "machine/lock/machine_lock.h"
#include "support/busy_threads.h"

namespace peakgate {
namespace {

class MachineCauses : public testing::Test {
 protected:
  Result Run(const std::string& test, const Variables& variables) const {
    return RunSuiteIn(folder(), kCausesSuite, test, variables);
  }
  const fs::path& folder() const { return folder_.path(); }

 private:
  TemporaryFolder folder_;
};

TEST_F(MachineCauses, OpenBlasKernelForAnOlderCpu) {
  if (!CpuHas("AVX2") || !fs::exists(kOpenBlasFile)) GTEST_SKIP() << "no AVX2, or no OpenBLAS";
  EXPECT_TRUE(FailsWith(Run("Slow.Gemm", OpenBlasWith("Prescott")), "blas-fallback-kernel",
                        {"OpenBLAS*Prescott", "fix*OPENBLAS_CORETYPE"}));
  EXPECT_TRUE(FailsHealthy(Run("Slow.Gemm", OpenBlasWith())));
}

TEST_F(MachineCauses, DenormalsAreProvedByFlushingThem) {
  EXPECT_TRUE(FailsWith(Run("Slow.Denormals", {}), "denormals", {"flushed to zero"}));
}

TEST_F(MachineCauses, ReferenceBlasIsShownAlsoWhenItIsWaived) {
  if (!fs::exists(kReferenceBlasFile)) GTEST_SKIP() << "no reference BLAS";
  WriteFileAtomically(folder() / "peakgate.json",
                      R"({"waivers": {"blas-fallback-kernel": "licence review"}})");
  const Result result = Run("Slow.Gemm", {{"BLAS", kReferenceBlasFile}});
  ASSERT_TRUE(
      FailsWith(result, "blas-fallback-kernel", {"reference BLAS", "waived*licence review"}));
  EXPECT_EQ(result.findings.front().waiver, "licence review");
}

TEST_F(MachineCauses, BusyNeighbourExplainsAFailureAndAnOpenVerdict) {
  const ScopedAffinity one_cpu(FirstCpus(1));
  // The neighbours would slow the tests that run in the meantime.
  const std::optional<FileLock> lock = LockMachine();
  const BusyThreads neighbours(5);
  Variables variables = {{"LIMIT_MS", "15"}, {kLockHeldVariable, "1"}};
  EXPECT_TRUE(FailsWith(Run("Slow.Shared", variables), "cpu-contended"));

  variables["LONG_CALLS"] = "1";
  variables["PEAKGATE_BUDGET"] = "0.01";
  const Result open = Run("Slow.Shared", variables);
  EXPECT_EQ(open.verdict, Verdict::kInconclusive);
  EXPECT_TRUE(Finds(open, "cpu-contended")) << MessageOf(open);
}

TEST_F(MachineCauses, WorkerThatCrashesOrHangsLeavesTheFailureAsItIs) {
  for (const char* again : {"crashes", "hangs"}) {
    fs::create_directory(folder() / "first");
    const Result result = Run(
        "Slow.OnlyOnce", {{"AGAIN", again}, {"PEAKGATE_BUDGET", "5"}, {kLockHeldVariable, "1"}});
    EXPECT_EQ(result.verdict, Verdict::kFail);
    EXPECT_TRUE(Ended({0, MessageOf(result)}, 0,
                      {"below 1.00 ns is required", "  cause  ",
                       std::string("note*could not be profiled*") +
                           (again[0] == 'h' ? "hung" : "killed by signal")}));
  }
}

// These need a machine with nothing else to do.
class QuietMachine : public MachineCauses {
 protected:
  // Nothing when the machine was busy.
  std::optional<Result> RunQuietly(const std::string& test, const Variables& variables) const {
    const CpuCounters before = ReadCpuCounters(ThreadAffinity());
    Result result = Run(test, variables);
    const CpuLoad load = LoadBetween(before, ReadCpuCounters(ThreadAffinity()));
    if (load.neighbour_cpus > 0.1 || load.steal_share > 0.02 || load.throttled_share > 0 ||
        load.swapped_bytes_per_second > 0) {
      return std::nullopt;
    }
    return result;
  }
};

TEST_F(QuietMachine, HasNoNeighbourToBlame) {
  const ScopedAffinity one_cpu(FirstCpus(1));
  const std::optional<Result> result = RunQuietly("Slow.Shared", {{"LIMIT_MS", "1"}});
  if (!result || !CollectHostFacts().governor.empty()) GTEST_SKIP() << "the machine is not quiet";
  EXPECT_TRUE(FailsHealthy(*result));
  EXPECT_FALSE(Finds(*result, "cpu-contended")) << MessageOf(*result);
}

TEST_F(QuietMachine, SmallBlasCallsBurnACoreForNoGain) {
  if (HostMachine().usable_cores < 2 || !CpuHas("AVX2") || !fs::exists(kOpenBlasFile)) {
    GTEST_SKIP() << "one core, no AVX2, or no OpenBLAS";
  }
  const ScopedAffinity two_cpus(FirstCpus(2));
  Variables variables = OpenBlasWith();
  variables["OPENBLAS_NUM_THREADS"] = "2";
  const std::optional<Result> result = RunQuietly("Slow.SmallBlasCalls", variables);
  if (!result) GTEST_SKIP() << "the machine is not quiet";
  EXPECT_TRUE(FailsWith(*result, "oversubscription", {"with OPENBLAS_NUM_THREADS=1"}));
  EXPECT_TRUE(FailsHealthy(Run("Slow.SmallBlasCalls", OpenBlasWith())));
}

}  // namespace
}  // namespace peakgate

#include "machine/cpu/probe.h"

#include <gmock/gmock.h>
#include <pthread.h>

#include <array>
#include <atomic>
#include <cmath>
#include <thread>

#include "base/affinity.h"
#include "base/instruction_sets.h"
#include "core/system/error.h"
#include "machine/cpu/facts.h"
#include "machine/cpu/levels.h"
#include "machine/cpu/peaks.h"
#include "machine/cpu/probe_loops.h"
#include "machine/cpu/probe_team.h"

namespace peakgate {
namespace {

using std::chrono::milliseconds;

class RecordingJob final : public ProbeJob {
 public:
  struct Seen {
    std::thread::id thread;
    std::array<char, 16> name{};
    int prepared_before_work = 0;
    int runs = 0;
  };

  void Prepare(int /*thread*/) override { ++prepared_; }
  void Work(int thread) override {
    Seen& own = seen_.at(thread);
    own.thread = std::this_thread::get_id();
    ::pthread_getname_np(::pthread_self(), own.name.data(), own.name.size());
    own.prepared_before_work = prepared_;
    ++own.runs;
    if (thread == 2) std::this_thread::sleep_for(milliseconds(5));
  }
  const std::array<Seen, 3>& seen() const { return seen_; }

 private:
  std::atomic<int> prepared_ = 0;
  std::array<Seen, 3> seen_;
};

TEST(ProbeTeam, OneCoreRunsOnTheCallingThread) {
  RecordingJob job;
  ProbeTeam(1).Time(job, 1);
  EXPECT_EQ(job.seen()[0].thread, std::this_thread::get_id());
}

TEST(ProbeTeam, NamedThreadsStartTogetherAndTheLastOneEndsTheTime) {
  const CpuList before = ThreadAffinity();
  RecordingJob job;
  ProbeTeam team(3);
  team.Time(job, 1);
  EXPECT_GE(team.Time(job, 1).wall, 0.005);  // a sleep is never cut short
  for (const RecordingJob::Seen& seen : job.seen()) {
    EXPECT_STREQ(seen.name.data(), kProbeThreadName);
    EXPECT_EQ(seen.prepared_before_work, 6);
    EXPECT_EQ(seen.runs, 2);
  }
  EXPECT_EQ(ThreadAffinity(), before);
}

TEST(ProbeTeam, APieceThatLostItsCpuCountsLikeTheOthers) {
  std::array pieces = {100e-6, 4e-3, 200e-6, 150e-6};
  const ThreadTime time = TimeOfPieces(pieces);
  EXPECT_DOUBLE_EQ(time.running, 600e-6);
  EXPECT_EQ(time.best_piece, 100e-6);
  EXPECT_DOUBLE_EQ((TeamTime{2400e-6, {time, {300e-6}}}.Starved()), 0.75);
}

// Stands in for a pattern, and notes how long its arrays were.
std::size_t longest_array_words = 0;
std::uint64_t NoteArrays(const StreamArrays& arrays, std::uint64_t /*passes*/) {
  longest_array_words = std::max(longest_array_words, arrays.stride);
  return 0;
}

std::uint64_t Dawdle(const StreamArrays& /*arrays*/, std::uint64_t /*passes*/) {
  std::this_thread::sleep_for(milliseconds(2));
  return 0;
}

TEST(BandwidthProbe, GiantFootprintTakesBoundedMemory) {
  const StreamLoop loop{.name = "noted", .reads = 1, .run = NoteArrays};
  MakeBandwidthProbe({.instruction_set = "none", .streams = &loop, .stream_count = 1}, 1e15, 1);
  const double bound = FootprintFor(HostMachine(), Level::kMemory, 1);
  EXPECT_NEAR(8.0 * longest_array_words, bound, 0.01 * bound);
}

TEST(BandwidthProbe, NamesThePatternThatWon) {
  const std::array<StreamLoop, 2> loops = {{{.name = "slow", .reads = 1, .run = Dawdle},
                                            {.name = "fast", .reads = 1, .run = NoteArrays}}};
  const auto probe = MakeBandwidthProbe(
      {.instruction_set = "ISA", .streams = loops.data(), .stream_count = 2}, 16384, 1);
  EXPECT_EQ(probe->Describe(), "ISA fast");
}

class RealProbe : public testing::Test {
 protected:
  void SetUp() override {
    if (!ProbeInstructionSet(HostMachine().instruction_sets)) GTEST_SKIP() << "no probe fits";
  }
};

TEST_F(RealProbe, RefusesNoCoresAndNoFootprint) {
  EXPECT_THROW(MakeComputeProbe(Precision::kFp64, 0), Error);
  EXPECT_THROW(MakeBandwidthProbe(4096, 1'000'000), Error);
  EXPECT_THROW(MakeBandwidthProbe(0, 1), Error);
  EXPECT_THROW(MakeBandwidthProbe(std::nan(""), 1), Error);
}

TEST_F(RealProbe, GivesARateForATinyFootprintAndNoDuration) {
  EXPECT_TRUE(std::isnormal(MakeBandwidthProbe(1, 2)->Run(milliseconds(0)).peak));
  EXPECT_TRUE(std::isnormal(MakeComputeProbe(Precision::kFp32, 2)->Run(milliseconds(0)).peak));
}

TEST_F(RealProbe, PeaksCoverEachPrecisionAndLevelFromOneCoreToAll) {
  const Machine& machine = HostMachine();
  const Peaks peaks = MeasurePeaks();
  ASSERT_FALSE(peaks.compute.empty());
  EXPECT_THAT(peaks.compute.front(),
              testing::FieldsAre(Precision::kFp32, 1, testing::Gt(0),
                                 std::string(*ProbeInstructionSet(machine.instruction_sets))));
  EXPECT_EQ(peaks.compute.back().cores, machine.usable_cores);
  const auto counts =
      std::count_if(peaks.compute.begin(), peaks.compute.end(), [](const auto& peak) {
        return peak.precision == Precision::kBf16 && peak.flops_per_second > 0;
      });
  const std::size_t levels = 1 + std::min<std::size_t>(3, machine.caches.size());
  EXPECT_EQ(peaks.bandwidth.size(), levels * counts);
  for (const BandwidthPeak& peak : peaks.bandwidth) {
    EXPECT_EQ(LevelFor(machine, peak.footprint_bytes, peak.cores), peak.level);
    EXPECT_TRUE(std::isnormal(peak.bytes_per_second));
  }
}

}  // namespace
}  // namespace peakgate

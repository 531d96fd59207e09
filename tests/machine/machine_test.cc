#include <gmock/gmock.h>

#include "base/instruction_sets.h"
#include "core/system/error.h"
#include "core/system/process.h"
#include "core/system/text.h"
#include "machine/cpu/facts.h"
#include "machine/cpu/fingerprint.h"
#include "machine/cpu/levels.h"
#include "machine/recorded_machines.h"

namespace peakgate {
namespace {

constexpr double kKib = 1024;
constexpr double kMib = 1024 * kKib;

Fingerprint PrintOf(const HardwareFacts& facts) { return FingerprintOf(MachineFrom(facts)); }

TEST(Machine, IsDescribedFromItsFacts) {
  const Machine machine = MachineFrom(XeonFacts());
  EXPECT_EQ(machine.cpu_model, "Intel Xeon Gold 6130 (family 6, model 85)");
  EXPECT_EQ(machine.usable_cores, 64);
  EXPECT_EQ(machine.memory_bytes, 200'000'000'000U);
  EXPECT_THAT(machine.caches, testing::ElementsAre(testing::FieldsAre(1, 32U << 10, 2, 32),
                                                   testing::FieldsAre(2, 1U << 20, 2, 32),
                                                   testing::FieldsAre(3, 22U << 20, 32, 2)));
}

TEST(Machine, ContainerLimitedTo2CpusThatSees64Has2) {
  HardwareFacts facts = XeonFacts();
  facts.cpu_quota = 2;
  const Machine machine = MachineFrom(facts);
  EXPECT_EQ(machine.usable_cores, 2);
  EXPECT_EQ(PrintOf(facts).usable_cores, 2);
  EXPECT_EQ(CachedBytes(machine, machine.usable_cores), 2 * (32 * kKib + kMib + 22 * kMib));
}

TEST(Machine, QuotaIsRoundedDownAndNeverAddsToTheAffinity) {
  HardwareFacts facts = XeonFacts(FirstCpus(4));
  for (const auto& [quota, cores] : {std::pair{0.5, 1}, {2.9, 2}, {1e12, 4}}) {
    facts.cpu_quota = quota;
    EXPECT_EQ(MachineFrom(facts).usable_cores, cores) << quota;
  }
}

TEST(Machine, ArmCpuIsNamedByItsPartWhateverTheKernelCallsIt) {
  HardwareFacts facts{.cpuinfo = "CPU implementer\t: 0x41\nCPU part\t: 0xd0c\n"};
  EXPECT_EQ(MachineFrom(facts).cpu_model, "Arm (implementer 0x41, part 0xd0c)");
  facts.cpuinfo += "model name\t: ARMv8 Processor rev 1 (v8l)\n";
  EXPECT_THAT(PrintOf(facts).id, testing::StartsWith("arm-implementer-0x41-part-0xd0c-1c-"));
}

TEST(Machine, ThisOneHasCoresMemoryAndAModel) {
  EXPECT_THAT(HostMachine().usable_cores,
              testing::AllOf(testing::Ge(1), testing::Le(std::ssize(ThreadAffinity()))));
  EXPECT_GT(HostMachine().memory_bytes, 64U << 20);
  EXPECT_THAT(HostMachine().cpu_model, testing::Not(testing::HasSubstr("Unknown")));
}

TEST(Machine, MainThreadBoundByOpenMpStillCountsAllCores) {
#ifdef PEAKGATE_OPENMP_PROGRAM
  Command command{.arguments = {PEAKGATE_OPENMP_PROGRAM}};
  command.variables["OMP_PROC_BIND"] = "true";
  command.variables["OMP_PLACES"] = "threads";
  EXPECT_EQ(RunCaptured(command).output,
            fmt::format("thread 1, machine {}", HostMachine().usable_cores));
#else
  GTEST_SKIP() << "needs OpenMP, and a build for this machine";
#endif
}

TEST(Fingerprint, IdIsReadableAndEndsInAShortHash) {
  const Fingerprint print = PrintOf(XeonFacts());
  EXPECT_THAT(print.id, testing::MatchesRegex("intel-xeon-gold-6130-64c-192g-[0-9a-f]{8}"));
  EXPECT_EQ(print.caches, "L1 32 KiB, L2 1 MiB, L3 22 MiB");
}

TEST(Fingerprint, IdIsOneShortFolderNameWhateverTheModelIsCalled) {
  for (const std::string& model : {std::string("../-a/\xc3\xa9 b"), std::string(500, 'x'), {}}) {
    EXPECT_THAT(FingerprintOf({.cpu_model = model}).id,
                testing::MatchesRegex("[a-z][a-z0-9-]{10,63}"));
  }
}

// The host name is not even among the facts.
TEST(Fingerprint, SameUnderANewKernelMicrocodeOrClock) {
  HardwareFacts later = XeonFacts();
  for (const auto& [from, to] : {std::pair{"0x2006e05", "0x2007006"},
                                 {"hle rtm", "md_clear flush_l1d"},
                                 {"1000.012", "3699.870"},
                                 {"@ 2.10GHz", "@ 2.00GHz"}}) {
    later.cpuinfo = ReplaceAll(later.cpuinfo, from, to);
  }
  later.topology.memory_bytes -= std::uint64_t{3} << 30;
  EXPECT_EQ(PrintOf(later), PrintOf(XeonFacts()));
}

TEST(Fingerprint, HalfTheUsableCoresIsAnotherFingerprintOfTheSameCpu) {
  const Fingerprint half = PrintOf(XeonFacts(FirstCpus(32)));
  EXPECT_NE(half.id, PrintOf(XeonFacts()).id);
  EXPECT_EQ(half.cpu, PrintOf(XeonFacts()).cpu);
}

TEST(Fingerprint, GenerationsUnderOneNameDiffer) {
  EXPECT_NE(PrintOf({.cpuinfo = "cpu family: 25\nmodel: 1\nmodel name: AMD EPYC\n"}).id,
            PrintOf({.cpuinfo = "cpu family: 25\nmodel: 17\nmodel name: AMD EPYC\n"}).id);
}

TEST(Fingerprint, InstructionSetsCachesAndMemoryEachCount) {
  std::vector<HardwareFacts> others(3, XeonFacts());
  others[0].instruction_sets.pop_back();
  others[1].topology.caches.back().bytes /= 2;
  others[2].topology.memory_bytes /= 2;
  for (const HardwareFacts& other : others) EXPECT_NE(PrintOf(other).id, PrintOf(XeonFacts()).id);
}

TEST(Fingerprint, MemoryIsRoundedToWhatIsFitted) {
  for (const auto& [gib, fitted] : {std::pair{6.8, 8}, {15.2, 16}, {16.0, 16}, {23.5, 24}}) {
    const auto bytes = static_cast<std::uint64_t>(gib * 1024 * kMib);
    EXPECT_EQ(FingerprintOf({.memory_bytes = bytes}).memory_gib, fitted);
  }
}

TEST(Levels, FootprintIsSplitAmongPrivateCachesButNotSharedOnes) {
  const Machine machine = MachineFrom(XeonFacts(FirstCpus(32)));
  EXPECT_EQ(LevelFor(machine, 32 * kKib, 1), Level::kL1);
  EXPECT_EQ(LevelFor(machine, 33 * kKib, 1), Level::kL2);
  EXPECT_EQ(LevelFor(machine, 4 * kMib, 1), Level::kL3);
  EXPECT_EQ(LevelFor(machine, 4 * kMib, 4), Level::kL2);
  EXPECT_EQ(LevelFor(machine, 30 * kMib, 4), Level::kMemory);
}

TEST(Levels, FootprintForALevelLiesInThatLevel) {
  const Machine machine = MachineFrom(XeonFacts());
  for (const Level level : {Level::kL1, Level::kL2, Level::kL3, Level::kMemory}) {
    for (int cores = 1; cores <= 64; ++cores) {
      EXPECT_EQ(LevelFor(machine, FootprintFor(machine, level, cores), cores), level) << cores;
    }
  }
}

TEST(Levels, MissingLevelIsAnErrorThatNamesIt) {
  const Machine machine{.caches = {{1, 32 << 10}, {2, 1 << 20}}};
  EXPECT_FALSE(HasLevel(machine, Level::kL3));
  EXPECT_THAT([&] { FootprintFor(machine, Level::kL3, 1); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("no L3 cache")));
}

TEST(Levels, EvictionExceedsAllCachesAlsoWhenTheyAreUnknown) {
  EXPECT_GT(EvictionBytes(MachineFrom(XeonFacts())), (32 + 2 * 22) * kMib);
  EXPECT_GE(EvictionBytes(Machine{}), 64 * kMib);
}

TEST(InstructionSets, WidestIsProbedAndNoNarrowerOneStandsInForIt) {
  EXPECT_EQ(ProbeInstructionSet({"SSSE3", "SSE4", "AVX", "AVX2", "AVX-512"}), "AVX-512");
  EXPECT_EQ(ProbeInstructionSet({"SSSE3", "SSE4"}), "SSSE3");
  EXPECT_EQ(ProbeInstructionSet({"NEON", "SVE-256"}), "NEON");
  EXPECT_EQ(ProbeInstructionSet({"SSSE3", "SSE4", "AVX"}), std::nullopt);
  EXPECT_EQ(ProbeInstructionSet({"NEON", "SVE-512"}), std::nullopt);
  EXPECT_EQ(ProbeInstructionSet({}), std::nullopt);
}

TEST(Topology, ThreadsSpreadOverSocketsThenCoresThenSiblings) {
  const Topology topology = SyntheticTopology("pack:2 core:2 pu:2", FirstCpus(8));
  using Places = std::vector<CpuList>;
  EXPECT_EQ(SpreadThreads(topology, 2), (Places{{0, 1, 2, 3}, {4, 5, 6, 7}}));
  EXPECT_EQ(SpreadThreads(topology, 4), (Places{{0, 1}, {2, 3}, {4, 5}, {6, 7}}));
  EXPECT_EQ(SpreadThreads(topology, 5), (Places{{0}, {2}, {4}, {6}, {1}}));
}

TEST(Topology, ThreadsStayWithinTheAffinity) {
  const Topology topology = SyntheticTopology("core:4 pu:2", {2, 3, 7});
  EXPECT_EQ(SpreadThreads(topology, 4), (std::vector<CpuList>{{2}, {7}, {3}, {2}}));
}

TEST(Topology, CpusThatSysDoesNotListStillCount) {
  EXPECT_EQ(SyntheticTopology("core:2 pu:1", {8, 9}).cores, (std::vector<CpuList>{{8}, {9}}));
}

TEST(Machine, TestProgramSeesWhatTheToolSees) {
  const Machine& client = ThisMachine();
  const Machine& tool = HostMachine();
  EXPECT_EQ(FingerprintOf(client), FingerprintOf(tool));
  ASSERT_EQ(client.caches.size(), tool.caches.size());
  for (std::size_t i = 0; i < tool.caches.size(); ++i) {
    EXPECT_EQ(client.caches[i].shared_by, tool.caches[i].shared_by);
    EXPECT_EQ(client.caches[i].instances, tool.caches[i].instances);
  }
}

}  // namespace
}  // namespace peakgate

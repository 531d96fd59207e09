#include "examples.h"

namespace peakgate {
namespace {

ModuleFacts OpenBlasWith(const std::string& kernel) {
  return {.path = "/usr/lib/libopenblas.so.0",
          .origin = Origin::kSystem,
          .blas = BlasFacts{BlasFacts::Kind::kOpenBlas, "OpenBLAS 0.3.21", kernel, true, true}};
}

ModuleFacts GnuOpenMp() {
  return {.path = "/usr/lib/libgomp.so.1", .origin = Origin::kSystem, .openmp_runtime = "GNU"};
}

Facts WithNarrowLoops(const std::string& flags_asked) {
  Facts facts = ExampleFacts();
  facts.program = {
      .modules = {{.path = "app",
                   .is_program = true,
                   .code = {.functions = 9, .narrow_loops = {1, {"Dot"}}, .isa = VectorIsa::kSse}}},
      .flags_asked = flags_asked};
  return facts;
}

TEST(NarrowIsa, NamesTheFlagThatHadNoEffect) {
  EXPECT_THAT(FirstText(WithNarrowLoops("-O3 -march=native")),
              AllOf(HasSubstr("-march=native was asked for, but had no effect"),
                    HasSubstr("NIX_ENFORCE_NO_NATIVE=0")));
  EXPECT_THAT(FirstText(WithNarrowLoops("-march=skylake-avx512")), HasSubstr("avx512 was asked"));
  for (const char* flags : {"-O3", "-march=native -march=x86-64", "-march=native -mno-avx"}) {
    EXPECT_THAT(FirstText(WithNarrowLoops(flags)), Not(HasSubstr("was asked"))) << flags;
  }
  Facts facts = WithNarrowLoops("-march=native");
  facts.program.modules.push_back({.path = "libother.so", .code = {.isa = VectorIsa::kAvx2}});
  EXPECT_THAT(FirstText(facts), HasSubstr("reached only other code"));
}

TEST(NarrowIsa, IsOnlyANoteWhereTheLoopsMayNotMatterOrAreNotTheUsers) {
  Facts facts = WithNarrowLoops("");
  facts.program.modules.push_back(OpenBlasWith("Haswell"));
  EXPECT_THAT(IdsOf(facts), ElementsAre("(narrow-isa)"));
  facts = WithNarrowLoops("");
  facts.program.modules[0].code.functions = 3000;
  EXPECT_THAT(IdsOf(facts), ElementsAre("(narrow-isa)"));
  facts = WithNarrowLoops("");
  facts.program.modules[0].code.complete = false;
  EXPECT_THAT(IdsOf(facts), ElementsAre("(narrow-isa)"));
  facts = WithNarrowLoops("-march=native");
  facts.program.modules[0].origin = Origin::kThirdParty;
  EXPECT_THAT(IdsOf(facts), ElementsAre("(narrow-isa)"));
}

TEST(NarrowIsa, IsOnlyANoteWhereAnotherLibraryHoldsTheKernels) {
  Facts facts = WithNarrowLoops("-march=native");
  facts.program.serves_wide_library = true;
  EXPECT_THAT(IdsOf(facts), ElementsAre("(narrow-isa)"));
  facts = WithNarrowLoops("-march=native");
  facts.program.modules.push_back({.path = "libkernels.so", .code = {.wide_loops = {.count = 1}}});
  EXPECT_THAT(IdsOf(facts), ElementsAre("(narrow-isa)"));
}

TEST(UnoptimizedBuild, FlagsStandInWhereInstructionsAreNotRead) {
  Facts facts = ExampleFacts();
  facts.program.modules = {{.path = "app", .compiler = "GNU 12.2.0", .flags = "-g"}};
  EXPECT_THAT(IdsOf(facts), ElementsAre("unoptimized-build"));
  facts.program.modules[0].flags = "-g -O0 -O2";
  EXPECT_THAT(IdsOf(facts), IsEmpty());
}

TEST(UnoptimizedBuild, ShortForwardersCountOnlyInAnUnoptimisedFile) {
  Facts facts = ExampleFacts();
  facts.program = {
      .modules = {{.path = "libengine.so",
                   .code = {.functions = 9},
                   .time_share = 1,
                   .hot_functions =
                       {{.name = "At", .instructions = 9, .has_frame = true, .time_share = 1}}}},
      .traced = true};
  EXPECT_THAT(IdsOf(facts), IsEmpty());
  facts.program.modules[0].code.has_unoptimized_work = true;
  EXPECT_THAT(IdsOf(facts), ElementsAre("unoptimized-build"));
}

TEST(BlasFallbackKernel, DependsOnWhatTheCpuCouldRun) {
  const auto on = [](const char* cpu, const std::string& kernel) {
    Facts facts = ExampleFacts(8, cpu);
    facts.program.modules = {OpenBlasWith(kernel)};
    return facts;
  };
  EXPECT_EQ(FirstText(on("AVX-512", "Prescott")),
            "OpenBLAS 0.3.21 runs its Prescott (SSE3) kernel on a CPU with AVX-512. Upgrade "
            "OpenBLAS, or set OPENBLAS_CORETYPE=SkylakeX.");
  EXPECT_THAT(IdsOf(on("AVX-512", "Haswell")), ElementsAre("blas-fallback-kernel"));
  EXPECT_THAT(IdsOf(on("AVX2", "Sandybridge")), ElementsAre("blas-fallback-kernel"));
  for (const auto& [cpu, kernel] : {std::pair{"AVX-512", "Cooperlake"},
                                    {"AVX2", "Zen"},
                                    {"SSE4", "Nehalem"},
                                    {"AVX-512", "NextLake"},
                                    {"AVX2", ""}}) {
    EXPECT_THAT(IdsOf(on(cpu, kernel)), IsEmpty()) << kernel;
  }
  Facts zen4 = on("AVX-512", "Zen");
  zen4.host.machine.cpu_model = "AMD EPYC 9R14 (family 25, model 17)";
  EXPECT_THAT(IdsOf(zen4), ElementsAre("(blas-fallback-kernel)"));
  Facts elsewhere = on("AVX2", "Prescott");
  elsewhere.program.traced = true;
  EXPECT_THAT(IdsOf(elsewhere), IsEmpty());
}

TEST(Oversubscription, ContainerLimitedToTwoCpusThatSeesSixtyFour) {
  Facts facts = ExampleFacts(2);
  facts.host.visible_cpus = 64;
  facts.host.cpu_quota = 2;
  EXPECT_THAT(IdsOf(facts), IsEmpty());
  facts.program.modules = {GnuOpenMp()};
  EXPECT_EQ(FirstText(facts),
            "OpenMP starts 64 threads (one for each CPU that it sees), but the cgroup's quota "
            "allows 2 of the 64 visible CPUs. export OMP_NUM_THREADS=2");
  facts.workload = {.busy_threads = 64};
  EXPECT_THAT(FirstText(facts), StartsWith("It runs 64 busy threads"));
  EXPECT_EQ(ThreadTrialsFor(facts).at(0).value, "2");
  facts.workload.reset();
  facts.variables = {{"OMP_NUM_THREADS", "2"}};
  EXPECT_THAT(IdsOf(facts), IsEmpty());
}

TEST(Oversubscription, OpenBlasKeepsWithinTheAffinityAndOpenMpDoesNot) {
  Facts facts = ExampleFacts(4);
  facts.variables = {{"OMP_NUM_THREADS", "16"}};
  facts.program.modules = {OpenBlasWith("Haswell")};
  EXPECT_THAT(IdsOf(facts), IsEmpty());
  facts.program.modules.push_back(GnuOpenMp());
  EXPECT_THAT(IdsOf(facts), ElementsAre("oversubscription"));
}

TEST(Oversubscription, ManySmallBlasCallsGetTheProvenSetting) {
  Facts facts = ExampleFacts(6);
  facts.program.modules = {OpenBlasWith("Haswell")};
  facts.workload = {.busy_threads = 6, .load = 6};
  EXPECT_THAT(IdsOf(facts), IsEmpty());
  ThreadTrial trial = ThreadTrialsFor(facts).at(0);
  const auto with = [&](double speedup) {
    trial.speedup = speedup;
    trial.load = 1.6;
    facts.workload->trials = {trial};
    return FirstText(facts);
  };
  EXPECT_THAT(with(2.4),
              HasSubstr("2.4× faster with OPENBLAS_NUM_THREADS=1, at 160% CPU in place of 600%"));
  EXPECT_THAT(with(1.0), HasSubstr("burn CPU for no gain"));
  EXPECT_EQ(with(0.3), "(none)");
}

TEST(Oversubscription, PoolThatRunsByTurnsCountsOnceASmallerOneIsFaster) {
  Facts facts = ExampleFacts(2);
  facts.program.modules = {GnuOpenMp()};
  facts.variables = {{"OMP_NUM_THREADS", "16"}};
  facts.workload = {.busy_threads = 1, .threads = 17, .load = 1};
  EXPECT_THAT(IdsOf(facts), IsEmpty());
  facts.workload->trials = {ThreadTrialsFor(facts).at(0)};
  EXPECT_THAT(IdsOf(facts), IsEmpty());

  facts.workload->trials[0].speedup = 170;
  EXPECT_THAT(FirstText(facts), StartsWith("It runs 16 busy threads"));
  // Its threads wait for each other's CPU, which is not the neighbour's doing.
  facts.host.load = {.seconds = 2, .neighbour_cpus = 0.8};
  facts.workload->waiting_load = 6;
  EXPECT_EQ(Worded(FindCpuContended(facts).at(0)).cause,
            "Other processes kept 0.8 of 2 CPUs busy.");

  facts.workload = WorkloadFacts();
  EXPECT_THAT(ThreadTrialsFor(facts), IsEmpty());
}

TEST(Oversubscription, TrialThatGainsNothingLowersItToANote) {
  Facts facts = ExampleFacts(2);
  facts.workload = {.busy_threads = 4, .load = 2, .trials = {{"OMP_NUM_THREADS", "2", 1.0, 2}}};
  EXPECT_THAT(IdsOf(facts), ElementsAre("(oversubscription)"));
}

TEST(CpuContended, EachKindIsNamedAndALittleOfItIsNot) {
  const auto with = [](const CpuLoad& load) {
    Facts facts = ExampleFacts(2);
    facts.host.load = load;
    EXPECT_EQ(AnyNeedsAction(Diagnose(facts)), !IdsOf(facts).empty());
    return FirstText(facts);
  };
  EXPECT_THAT(with({.seconds = 5, .steal_share = 0.3}), HasSubstr("30% of the CPU time"));
  EXPECT_THAT(with({.seconds = 5, .throttled_share = 0.8}), HasSubstr("80% of its periods"));
  EXPECT_THAT(with({.seconds = 5, .neighbour_cpus = 2}), HasSubstr("kept 2.0 of 2 CPUs busy"));
  EXPECT_THAT(with({.seconds = 5, .swapped_bytes_per_second = 5e7}), HasSubstr("50.0 MB/s"));
  EXPECT_EQ(with({5, 0.02, 0.01, 0.2, 4096}), "(none)");
}

TEST(CpuContended, NeighbourIsSeriousOnlyWhenItTakesWhatTheWorkloadNeeds) {
  Facts facts = ExampleFacts(8);
  facts.host.load = {.seconds = 2, .neighbour_cpus = 4};
  facts.workload = {.busy_threads = 1};
  EXPECT_THAT(IdsOf(facts), ElementsAre("(cpu-contended)"));
  facts.workload = {.busy_threads = 8};
  EXPECT_THAT(IdsOf(facts), ElementsAre("cpu-contended"));
}

TEST(CpuContended, PowersaveDependsOnTheDriver) {
  Facts facts = ExampleFacts();
  facts.host.governor = "powersave";
  facts.host.frequency_driver = "acpi-cpufreq";
  EXPECT_THAT(IdsOf(facts), ElementsAre("cpu-contended"));
  facts.host.frequency_driver = "intel_pstate";
  facts.host.energy_preference = "balance_performance";
  EXPECT_THAT(IdsOf(facts), IsEmpty());
  facts.host.energy_preference = "power";
  EXPECT_THAT(IdsOf(facts), ElementsAre("cpu-contended"));
}

TEST(Ranking, LikeliestComesFirstAndAWaiverDoesNotHideIt) {
  Facts facts = WithNarrowLoops("");
  facts.program.modules.push_back(OpenBlasWith("Prescott"));
  facts.host.load = {.seconds = 5, .steal_share = 0.5};
  EXPECT_THAT(IdsOf(facts), ElementsAre("blas-fallback-kernel", "cpu-contended", "(narrow-isa)"));
  Findings findings = Diagnose(facts);
  ApplyWaivers({{FindingId::kBlasFallbackKernel, "pinned"}}, findings);
  EXPECT_EQ(findings.at(0).waiver, "pinned");
  EXPECT_TRUE(AnyNeedsAction(findings));
  ApplyWaivers({{FindingId::kCpuContended, "shared runner"}}, findings);
  EXPECT_FALSE(AnyNeedsAction(findings));
}

}  // namespace
}  // namespace peakgate

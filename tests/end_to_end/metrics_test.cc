// Allocations, memory, instructions and the first call, as limits and against the baseline.

#include <fmt/format.h>
#include "end_to_end/consumer.h"
#include "main_build.h"

namespace peakgate {
namespace {

Plan CountedPlan(int worse, const std::string& libraries = "") {
  return {
      .library = fmt::format("add_library(counted SHARED counted.cc)\n"
                             "target_compile_options(counted PRIVATE -g -DWORSE={})",
                             worse),
      .suites = fmt::format(
          "peakgate_add_suite(perf SOURCES ${{metrics_suite}} LIBRARIES counted {})", libraries),
      .start = false};
}

void StartCounted(Consumer& project, const std::string& flags = "") {
  for (const char* name : {"counted.h", "counted.cc"}) {
    project.Write(name, ReadFile(fs::path(kPeakgateSource) / "tests/end_to_end/consumer" / name));
  }
  project.repository().Commit();
  project.Configure(project.source(), project.build(),
                    {fmt::format("-DCMAKE_CXX_FLAGS={} {}", kCompilerFlags, flags)});
}

void ExpectExactCounts(const Consumer& project, const Variables& variables = {}) {
  ASSERT_TRUE(Ended(project.Ctest(variables, {"-R", "Limits.Hold"}), 0));
  const std::vector<Result> results = project.ResultsOf("Limits.Hold");
  ASSERT_EQ(results.size(), 5U);
  EXPECT_EQ(ByName(results[0].figures).at("allocations"), 11);
  EXPECT_EQ(ByName(results[1].figures).at("allocated_bytes"), 1462);
  EXPECT_EQ(ByName(results[2].figures).at("allocations"), 11);
  EXPECT_NEAR(ByName(results[3].figures).at("peak_bytes"), 8 << 20, 8192);
}

TEST(Metrics, AllocationsAreExactAlsoUnderJemalloc) {
  if (kIsSanitized) GTEST_SKIP() << "a sanitizer replaces the allocator";
  Consumer project(CountedPlan(0));
  StartCounted(project);
  ExpectExactCounts(project);
  ExpectExactCounts(project, {{"LD_PRELOAD", "libjemalloc.so.2"}});
  project.WriteLists(CountedPlan(0, "-Wl,--no-as-needed jemalloc"));
  project.Build();
  ExpectExactCounts(project);

  project.WriteLists(CountedPlan(0, "-Wl,-u,malloc libjemalloc_pic.a"));
  project.Build();
  EXPECT_TRUE(Ended(project.Ctest({}, {"-R", "NoAllocation"}), kCtestFailed,
                    {"cannot be counted: the program has a malloc of its own"}));

  project.Write("pool.cc", "extern \"C\" void* mi_malloc(unsigned long) { return nullptr; }\n");
  project.WriteLists(CountedPlan(0, "SOURCES pool.cc"));
  project.Build();
  EXPECT_TRUE(Ended(project.Ctest({}, {"-R", "NoAllocation"}), kCtestFailed,
                    {"cannot be counted: perf has its own mi_malloc"}));
}

TEST(Metrics, MappingsAndTheAllocatorsOwnFunctionsCount) {
  if (kIsSanitized) GTEST_SKIP() << "a sanitizer replaces the allocator";
  Consumer project(CountedPlan(0));
  StartCounted(project);
  const auto amounts = [&](const std::string& test, const char* preload) {
    EXPECT_TRUE(Ended(project.Ctest({{"LD_PRELOAD", preload}}, {"-R", test}), 0)) << preload;
    std::vector<double> found;
    for (const Result& result : project.ResultsOf(test))
      found.push_back(result.figures.Of(*MetricNamed(result.metric)).today.value.value_or(0));
    return found;
  };
  EXPECT_EQ(amounts("Limits.Mappings", ""), std::vector<double>(4, 4 << 20));
  for (const char* preload : {"", "libmimalloc.so", "libtbbmalloc.so", "libjemalloc.so"}) {
    EXPECT_THAT(amounts("Limits.OwnNames", preload),
                testing::ElementsAre(3, testing::DoubleNear(3 << 20, 1 << 18)))
        << preload;
  }
}

TEST(Metrics, AllocationsAreExactUnderAddressSanitizer) {
  Consumer project(CountedPlan(0));
  StartCounted(project, "-fsanitize=address");
  ExpectExactCounts(project);
}

TEST(Metrics, EachFailsAgainstItsBaselineAndNamesWhatGained) {
  if (kIsSanitized) GTEST_SKIP() << "Valgrind cannot run a sanitizer";
  Consumer project(CountedPlan(0));
  StartCounted(project);
  const std::string good = project.Accept({"--tests", "Counts.*"});
  const Ran same = project.Ctest({}, {"-R", "Counts|NoAllocation"});
  EXPECT_TRUE(Ended(same, 0, {"Its first call takes * use Metric::kFirstCallTime"}));
  EXPECT_EQ(project.Judgement("Counts.Instructions"), "pass snapshot " + good);

  project.WriteLists(CountedPlan(1));
  project.Commit();
  EXPECT_TRUE(
      Ended(project.Ctest({}, {"-R", "Counts|NoAllocation"}), kCtestFailed,
            {"Limits.NoAllocation makes 0.0625 allocations a call; the limit is 0",
             "Counts.Allocations allocates more often than * up from none",
             "AllocateIfWorse (counted.cc:*): 0.0625 allocations, up from none*costlier-function",
             "Counts.Allocations is within 1% of * allocated bytes +0.0%",
             "Counts.Memory needs more memory than * peak memory +25.0%", "HoldMemory (counted.cc:",
             "Counts.Instructions runs more instructions than * instructions +0.2%",
             "Epilogue (counted.cc:", "Counts.FirstCall has a slower first call*twice as long",
             "Counts.FirstCall has a slower first call*50% is allowed"}));
  const Ran stored = project.Ctest({{"PEAKGATE_REPLAY", "off"}}, {"-R", "Counts.Memory"});
  EXPECT_TRUE(Ended(stored, kCtestFailed, {"needs +25.0% against the stored number"}));
  EXPECT_TRUE(
      Ended(project.Tool({"report", "--format", "html"}), 1, {"Counts.Memory*>8 MiB<*>10 MiB<"}));
}

TEST(Metrics, AnUnknownInstructionIsASkipAndAMissingValgrindFails) {
  if (kIsSanitized) GTEST_SKIP() << "Valgrind cannot run a sanitizer";
  Consumer project(CountedPlan(0));
  StartCounted(project);
  project.Ctest({}, {"-R", "UnknownInstruction"});
  const Result result = project.ResultOf("Limits.UnknownInstruction");
  if (result.verdict == Verdict::kPass) GTEST_SKIP() << "this CPU counts instructions itself";
  EXPECT_EQ(result.verdict, Verdict::kSkipped);
  EXPECT_THAT(result.summary, testing::HasSubstr("Valgrind does not know one of its instructions"));
  EXPECT_TRUE(Ended(project.Ctest({{"PATH", "/nowhere"}}, {"-R", "UnknownInstruction"}),
                    kCtestFailed, {"counter*, and Valgrind is not installed"}));
}

}  // namespace
}  // namespace peakgate

#include "subjects/harness_files/samples.h"

namespace peakgate {
namespace {

constexpr const char* kTables = R"(Warning, results might be unstable:
* CPU frequency scaling enabled

|    ns/op |          op/s | err% | total | benchmark
|---------:|--------------:|-----:|------:|:----------
| 1,250.00 |    800,000.00 | 2.0% |  0.01 | `fill`
seed=4| 20.00 | 50,000,000.00 | 9.1% | 0.01 | :wavy_dash: `a|``b``` (Unstable with ~9.0 iters. Increase `minEpochIterations` to e.g. 90)
| other | table |
|    1,000 |        500.00 | 2,000,000.00 | 0.1% | 0.01 | `fill`
|        - |             - |    - |     - | :boom: `gone` (iterations overflow)

| relative | ns/byte |            byte/s | err% | miss% | total | a | b
|---------:|--------:|------------------:|-----:|------:|------:|:------
|   100.0% |    0.02 | 40,000,000,000.00 | 0.5% |  0.0% |  0.01 | `copy`

|    ms/op | op/s | err% | total | slow
|---------:|-----:|-----:|------:|:-----
| 3,330.00 | 0.30 | 0.5% | 36.63 | `train`
)";

constexpr const char* kRendered = R"json({
    "results": [
        {
            "title": "benchmark",
            "name": "say "hi" in C:\dir",
            "unit": "byte",
            "batch": 1,000,
            "epochs": 3,
            "clockResolution": 2e-08,
            "medianAbsolutePercentError(instructions)": -nan,
            "measurements": [{"elapsed": 1e-06}, {"elapsed": 9e-06}, {"elapsed": 2e-06}]
        }
    ]
})json";

constexpr const char* kCsv = R"("title";"name";"unit";"batch";"elapsed";"error %";"total"
"slow";"train";"op";1;3.35;0.005;36
"benchmark";"a;"b"";"byte";100;2.5e-06;0;1
)";

TEST(NanobenchFile, TablesAreReadAmidOtherOutput) {
  const gbench::BenchmarkFile file = ReadAsFile(kTables);
  EXPECT_THAT(LinesOf(file),
              ElementsAre("fill = 1.25 us", "a|`b` = 20.0 ns", "fill #2 = 500 ns",
                          "gone: error: iterations overflow", testing::_, "slow/train = 3.33 s"));
  EXPECT_NEAR(gbench::Summarize(*file.Find("fill")).spread, 0.03, 0.001);
  // The time's own column has one digit.
  EXPECT_NEAR(gbench::Summarize(*file.Find("a | b/copy")).seconds, 2.5e-11, 1e-16);
}

TEST(NanobenchFile, DamagedTableIsRefused) {
  const std::string tables = kTables;
  EXPECT_THAT(RefusalOf(tables.substr(0, tables.size() - 4)), HasSubstr("f:18: is cut off"));
  EXPECT_THAT(RefusalOf(ReplaceAll(tables, "1,250.00", "1.250,00")),
              HasSubstr("f:6: the time is \"1.250,00\""));
  EXPECT_THAT(RefusalOf(ReplaceAll(tables, "`copy`", "`copy` junk")), HasSubstr("f:14: the row"));
  EXPECT_THAT(ParseNanobench("| model | t/s |\n", "f").benchmarks, IsEmpty());
}

TEST(NanobenchFile, JsonGivesTheMedianTimeOfOneUnit) {
  EXPECT_THAT(LinesOf(ReadAsFile(fmt::format("{0}\nbye {{\n{0}", kRendered))),
              ElementsAre(R"(say "hi" in C:\dir = 2.00 ns)", R"(say "hi" in C:\dir #2 = 2.00 ns)"));
  EXPECT_THAT(RefusalOf(ReplaceAll(kRendered, "2e-08", "2,5e-08")),
              HasSubstr("f:9: a number has a decimal comma"));
}

TEST(NanobenchFile, CsvGivesTheTimeOfOneUnit) {
  EXPECT_THAT(LinesOf(ReadAsFile(kCsv)), ElementsAre("slow/train = 3.35 s", "a;\"b\" = 25.0 ns"));
  EXPECT_THAT(RefusalOf(ReplaceAll(kCsv, "3.35", "3,35")), HasSubstr("LC_ALL=C"));
  EXPECT_THAT(RefusalOf(ReplaceAll(kCsv, ";0;1", "")), HasSubstr("f:3: the row has 5 fields"));
}

TEST(NanobenchFile, BenchmarkInTwoFormatsCountsOnce) {
  const gbench::BenchmarkFile file = ParseNanobench(std::string(kTables) + kCsv, "f");
  EXPECT_EQ(file.benchmarks.size(), 7U);
  EXPECT_THAT(LinesOf(file), testing::Contains("slow/train = 3.35 s"));
}

}  // namespace
}  // namespace peakgate

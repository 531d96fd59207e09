#include "core/system/json.h"
#include "subjects/harness_files/samples.h"

namespace peakgate {
namespace {

Json NvbenchState(const std::string& name, const std::map<std::string, std::string>& values) {
  Json state = {{"name", name}, {"is_skipped", false}, {"summaries", nullptr}};
  for (const auto& [tag, value] : values) {
    const Json datum = {{"name", "value"}, {"type", "float64"}, {"value", value}};
    state["summaries"].push_back({{"tag", tag}, {"data", Json::array({datum})}});
  }
  return state;
}

Json SkippedState(const std::string& name, const std::string& reason) {
  return {{"name", name}, {"is_skipped", true}, {"skip_reason", reason}};
}

std::string NvbenchText(const std::vector<Json>& states) {
  return fmt::format(R"({{"meta": {{"argv": ["bin/copy"], "version": {{"json": {{"major": 1}}}}}},
    "devices": [{{"name": "G1"}}, {{"name": "G1"}}],
    "benchmarks": [{{"name": "copy", "states": {}}}]}})",
                     Json(states).dump());
}

std::string PytestText(const std::string& stats) {
  return R"({"commit_info": {},
    "machine_info": {"node": "box", "cpu": {"count": 8, "brand_raw": "X1"}},
    "benchmarks": [{"name": "test_a[inf]", "fullname": "t.py::test_a[inf]",
    "params": {"size": 0.125, "x": [NaN, -Infinity]}, "stats": {)" +
         stats + "}}]}";
}

TEST(NvbenchFile, EachStateIsABenchmark) {
  const gbench::BenchmarkFile file = ReadAsFile(
      "Run: [1/5]\n" +
      NvbenchText({NvbenchState("Device=0 N=2^4", {{"nv/cold/sample_size", "40"},
                                                   {"nv/cold/time/cpu/mean", "0.003"},
                                                   {"nv/cold/time/gpu/mean", "0.002"},
                                                   {"nv/cold/time/gpu/stdev/relative", "0.01"},
                                                   {"nv/batch/time/gpu/mean", "0.001"}}),
                   NvbenchState("", {{"nv/cpu_only/time/cpu/mean", "5e-06"},
                                     {"nv/cpu_only/time/cpu/stdev/relative", "inf"}}),
                   NvbenchState("profiled", {}), SkippedState("T=U8", "too small"),
                   SkippedState("T=F64", "Unexpected error: out of memory")}));
  EXPECT_THAT(LinesOf(file),
              ElementsAre("copy/Device=0 N=2^4 = 2.00 ms", "copy = 5.00 us",
                          HasSubstr("copy/profiled: skip"), "copy/T=U8: skip: too small",
                          "copy/T=F64: error: Unexpected error: out of memory"));
  EXPECT_EQ(gbench::Summarize(file.benchmarks.front()).repetitions, 40);
  EXPECT_EQ(file.executable, "bin/copy");
  EXPECT_EQ(file.processor, "G1");
}

TEST(NvbenchFile, BadTimeOrFormatIsRefused) {
  const std::string text = NvbenchText({NvbenchState("A", {{"nv/cold/time/gpu/mean", "nan"}})});
  EXPECT_THAT(RefusalOf(text), HasSubstr("/benchmarks/0/states/0/summaries/0/data/0/value"));
  EXPECT_THAT(RefusalOf(ReplaceAll(text, "\"major\": 1", "\"major\": 2")), HasSubstr("major is 2"));
  EXPECT_THAT(RefusalOf(text.substr(0, text.size() - 9)), HasSubstr("is cut off"));
  EXPECT_THAT(ParseNvbench(R"({"meta": {}, "benchmarks": null})", "f").benchmarks, IsEmpty());
}

TEST(PytestBenchmarkFile, OneDisturbedRoundDoesNotCountWithOrWithoutData) {
  const std::string summary = R"("rounds": 5, "median": 0.1, "stddev": 0.9, "iqr": 0.002)";
  for (const std::string& stats : {summary, summary + R"(, "data": [0.099,0.101,2,0.1,0.09])"}) {
    const gbench::BenchmarkFile file = ReadAsFile(PytestText(stats));
    EXPECT_THAT(LinesOf(file), ElementsAre("t.py::test_a[inf] = 100 ms"));
    EXPECT_NEAR(gbench::Summarize(file.benchmarks.front()).spread, 0.015, 0.001);
    EXPECT_EQ(gbench::Summarize(file.benchmarks.front()).repetitions, 5);
    EXPECT_EQ(fmt::format("{} {} {}", file.host_name, file.cpus, file.processor), "box 8 X1");
  }
  EXPECT_THAT(RefusalOf(PytestText(R"("rounds": 5)")), HasSubstr("/benchmarks/0/stats/median"));
}

TEST(ResultsFile, FormatIsToldByContent) {
  EXPECT_EQ(ReadAsFile(R"({"benchmarks": [{"name": "A", "real_time": 1, "cpu_time": 1}]})").kind,
            "google_benchmark");
  EXPECT_THAT(RefusalOf(R"({"results": [{"command": "ls"}]})"), HasSubstr("hyperfine's JSON"));
  EXPECT_THAT(RefusalOf("a is a Catch2 v3.4.0 host application."), HasSubstr("-r xml"));
  EXPECT_THAT(RefusalOf(R"({"benchmarks": 3})"), HasSubstr("f: is of an unknown format"));
  EXPECT_THAT(RefusalOf(R"({ "machine_info": {)"), HasSubstr("is cut off"));
  EXPECT_THAT(RefusalOf("\n"), HasSubstr("f: is empty"));
}

}  // namespace
}  // namespace peakgate

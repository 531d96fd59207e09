#include <gmock/gmock.h>

#include <array>

#include "gate/judged.h"
#include "gate/regression/benchmark_files.h"
#include "reports/benchmark_json.h"
#include "subjects/google_benchmark/peak_checks.h"
#include "subjects/google_benchmark/rows.h"
#include "support/error_text.h"

namespace peakgate::gbench {
namespace {

using testing::HasSubstr;

// As a Windows shell saves it.
std::string AsUtf16(const std::string& ascii, bool big_endian) {
  std::string bytes = big_endian ? "\xFE\xFF" : "\xFF\xFE";
  for (const char c : ascii) bytes += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
  return bytes;
}

TEST(GbenchEncoding, Utf16WithoutAMarkIsRefusedByName) {
  for (const bool big_endian : {false, true}) {
    const std::string bytes = AsUtf16(R"({"benchmarks": []})", big_endian).substr(2);
    EXPECT_THAT(ErrorTextOf([&] { ParseBenchmarkFile(bytes, "f.json"); }),
                HasSubstr("UTF-16 without a byte-order mark"));
  }
}

// Each case holds in each encoding.
class GbenchFiles : public testing::TestWithParam<int> {
 protected:
  static BenchmarkFile Read(const std::string& text) {
    const std::string crlf = ReplaceAll(text, "\n", "\r\n");
    const std::array forms = {text, "\uFEFF" + text, crlf, AsUtf16(crlf, false),
                              AsUtf16(text, true)};
    return ParseBenchmarkFile(forms.at(GetParam()), "f.json");
  }
  static Benchmark Only(const std::string& text) {
    const BenchmarkFile file = Read(text);
    EXPECT_EQ(file.benchmarks.size(), 1U);
    return file.benchmarks.front();
  }
  static std::string Refusal(const std::string& text) {
    return ErrorTextOf([&] { Read(text); });
  }
  static Result Judge(const std::string& old_text, const std::string& new_text) {
    return JudgedResult(
        {.tolerance = 0.03,
         .baselines = {
             {.label = "old.json", .files = CompareFiles(Only(old_text), Only(new_text), 0.03)}}});
  }
  static std::string Five(const std::string& name, double real, double cpu,
                          const std::string& more = "", const std::string& version = "") {
    return FileText(std::vector(5, RowText(name, real, cpu, more)), version);
  }

  const std::string plain_ = FileText({RowText("A", 200, 100)});
};

INSTANTIATE_TEST_SUITE_P(GbenchEncoding, GbenchFiles, testing::Range(0, 5));

TEST_P(GbenchFiles, CounterThatIsNotFiniteIsAbsent) {
  for (const char* word : {"NaN", "-NaN", "Infinity", "-Infinity", "nan", "-nan(ind)", "inf"}) {
    const Benchmark read =
        Only(FileText({RowText("inf NaN", 1, 1, fmt::format(R"("bad": {}, "good": 2)", word))}));
    EXPECT_EQ(read.name, "inf NaN");
    EXPECT_THAT(read.repetitions.at(0).counters, testing::ElementsAre(testing::Pair("good", 2)));
  }
  EXPECT_THAT(Refusal(ReplaceAll(plain_, "1.000000e+02", "NaN")), HasSubstr("A needs a real_time"));
}

TEST_P(GbenchFiles, ProgramsOwnOutputIsPassedOver) {
  const std::string noisy = ReplaceAll(plain_, "[\n", "[\nloading \"x\" {1}\n");
  EXPECT_NEAR(Summarize(Only("{\"seed\": 4}\nit's {\"\n" + noisy + "bye }\n")).seconds, 1e-7,
              1e-15);
  EXPECT_THAT(Refusal(plain_ + plain_), HasSubstr("a second report"));
}

TEST_P(GbenchFiles, CutOffAndEmptyAreToldApart) {
  for (std::size_t size = 1; size < plain_.size() - 1; ++size) {
    ASSERT_THAT(Refusal(plain_.substr(0, size)), HasSubstr("is cut off")) << size;
  }
  for (const std::string& text :
       {std::string(), FileText({}), std::string("Failed to match any benchmarks against regex")}) {
    EXPECT_THAT(Refusal(text), HasSubstr("is empty"));
    EXPECT_THAT(Refusal(text), HasSubstr("--benchmark_filter"));
  }
  EXPECT_THAT(Refusal("A   12 ns   12 ns\n"), HasSubstr("--benchmark_out"));
  EXPECT_THAT(Refusal("{\"a\": 1}"), HasSubstr("not from Google Benchmark"));
}

TEST_P(GbenchFiles, LocalesSeparatorsAreReadOrNamed) {
  for (const char* count : {"1,234,567", "1.234.567", "1 234 567", "1'234'567", "12,34,567"}) {
    EXPECT_EQ(Only(ReplaceAll(plain_, "1000", count)).repetitions.at(0).iterations, 1234567);
  }
  EXPECT_EQ(Only(ReplaceAll(plain_, "1000", "1.234")).repetitions.at(0).iterations, 1234);
  const std::string german = ReplaceAll(ReplaceAll(plain_, "1.000000e", "1,5e"), "0.05", "0,05");
  EXPECT_NEAR(Summarize(Only(german)).seconds, 1.5e-7, 1e-15);
  EXPECT_THAT(Refusal(ReplaceAll(plain_, "1.000000e+02", "1,234")),
              HasSubstr("f.json:13: the number 1,234 has a locale's"));
}

TEST_P(GbenchFiles, TimeUnitsAreConverted) {
  const std::string mixed = FileText({RowText("A", 1, 2e-3, "", "ms"), RowText("A", 1, 2, "", "us"),
                                      RowText("A", 1, 2e-6, "", "s")});
  const Result result = Judge(Five("A", 1, 2000), mixed);
  EXPECT_EQ(result.verdict, Verdict::kPass);
  EXPECT_NEAR(ByName(result.figures).at("ratio"), 1, 1e-9);
  EXPECT_THAT(Refusal(FileText({RowText("A", 1, 1, "", "min")})), HasSubstr("time_unit \"min\""));
}

TEST_P(GbenchFiles, AnAggregateIsNeverASample) {
  const auto aggregate = [](const char* name, double value) {
    return RowText(
        "A", value, value,
        fmt::format(R"("run_type": "aggregate", "repetitions": 9, "aggregate_name": "{}")", name));
  };
  std::vector<std::string> rows = {
      aggregate("mean", 101),
      aggregate("median", 100),
      aggregate("stddev", 2),
      aggregate("cv", 0.02),
      aggregate("max", 900),
      R"({"name": "F_BigO", "run_name": "F", "aggregate_name": "BigO", "big_o": "N"})",
      R"({"name": "F_RMS", "rms": 0.1})"};
  const TimeSummary summary = Summarize(Only(FileText(rows)));
  EXPECT_NEAR(summary.seconds, 1e-7, 1e-15);
  EXPECT_NEAR(summary.spread, 0.02, 1e-9);
  EXPECT_EQ(summary.repetitions, 9);
  EXPECT_EQ(Judge(FileText(rows), Five("A", 1, 130)).verdict, Verdict::kFail);
  rows.push_back(RowText("A", 7, 7));
  EXPECT_EQ(Summarize(Only(FileText(rows))).repetitions, 1);
  EXPECT_NEAR(Summarize(Only(FileText(rows))).seconds, 7e-9, 1e-15);
}

TEST_P(GbenchFiles, ZeroTimesAreNeverAnImprovement) {
  const std::string error = Five("A", 0, 0, R"("error_occurred": true, "error_message": "no GPU")");
  const std::string skip = Five("A", 0, 0, R"("skipped": true, "skip_message": "later")");
  EXPECT_EQ(Judge(plain_, error).verdict, Verdict::kFail);
  EXPECT_THAT(MessageOf(Judge(plain_, error)), HasSubstr("no GPU"));
  EXPECT_EQ(Judge(plain_, skip).verdict, Verdict::kSkipped);
  EXPECT_EQ(Judge(plain_, Five("A", 0, 0)).verdict, Verdict::kFail);
  EXPECT_EQ(Judge(error, plain_).verdict, Verdict::kNoBaseline);
  EXPECT_EQ(Judge(skip, plain_).verdict, Verdict::kNoBaseline);
}

TEST_P(GbenchFiles, TheChosenTimeIsJudged) {
  for (const char* name : {"A", "A/threads:4", "A/process_time", "A/real_time_mode"}) {
    EXPECT_EQ(Judge(Five(name, 1, 1), Five(name, 1.1, 1)).verdict, Verdict::kPass) << name;
    EXPECT_EQ(Judge(Five(name, 1, 1), Five(name, 1, 2)).verdict, Verdict::kFail) << name;
  }
  for (const char* name :
       {"A/real_time", "A/8/manual_time", "A/process_time/real_time/threads:2"}) {
    EXPECT_EQ(Judge(Five(name, 1, 1), Five(name, 2, 1)).verdict, Verdict::kFail) << name;
    EXPECT_EQ(Judge(Five(name, 1, 1), Five(name, 1, 2)).verdict, Verdict::kPass) << name;
  }
}

TEST_P(GbenchFiles, ThreadedTimesAreNotComparedAcrossLibrary190) {
  const auto threaded = [](double real, const char* version) {
    return Five("A/real_time/threads:4", real, 1, "\"threads\": 4", version);
  };
  for (const char* before : {"", "v1.8.5"}) {
    const Result result = Judge(threaded(1, before), threaded(4, "v1.9.0"));
    EXPECT_EQ(result.verdict, Verdict::kNoBaseline);
    EXPECT_THAT(MessageOf(result), HasSubstr("warning   Google Benchmark 1.9.0 changed"));
  }
  EXPECT_EQ(Judge(threaded(1, "v1.9.1"), threaded(4, "v1.10.0-3-gabc")).verdict, Verdict::kFail);
  EXPECT_EQ(Judge(Five("A", 1, 1), Five("A", 1, 1, "", "v1.9.0")).verdict, Verdict::kPass);
}

TEST_P(GbenchFiles, OneRepetitionIsInconclusiveUnlessTheChangeIsGross) {
  const auto verdict = [&](double cpu) {
    return Judge(plain_, FileText({RowText("A", 1, cpu)})).verdict;
  };
  EXPECT_EQ(verdict(100), Verdict::kInconclusive);
  EXPECT_EQ(verdict(140), Verdict::kInconclusive);
  EXPECT_EQ(verdict(200), Verdict::kFail);
  EXPECT_EQ(verdict(50), Verdict::kImproved);
}

TEST_P(GbenchFiles, ScatterNeitherPassesNorHidesAGrossChange) {
  const std::string scattered =
      FileText({RowText("A", 1, 1), RowText("A", 1, 1), RowText("A", 1, 4)});
  EXPECT_EQ(Judge(scattered, Five("A", 1, 1)).verdict, Verdict::kInconclusive);
  EXPECT_EQ(Judge(scattered, Five("A", 1, 8)).verdict, Verdict::kFail);
}

TEST_P(GbenchFiles, SharedNamesStayApart) {
  const BenchmarkFile file =
      Read(FileText({RowText("A", 1, 1, R"("family_index": 0, "threads": 2, "threads": 9e0)"),
                     RowText("A", 1, 1, R"("family_index": 1)")}));
  EXPECT_EQ(file.benchmarks.at(0).threads, 2);
  EXPECT_EQ(file.benchmarks.at(1).name, "A #2");
}

TEST(GbenchText, BareBackslashesAndOtherCodePagesAreRead) {
  const std::string text = ReplaceAll(FileText({RowText("A", 1, 1)}), "./bench", "C:\\users\\\xE9");
  EXPECT_EQ(ParseBenchmarkFile(text, "f").executable, "C:\\users\\\uFFFD");
}

TEST(GbenchExport, ResultsReadBack) {
  const BenchmarkFile file = ParseBenchmarkFile(
      FormatAsBenchmarkJson({{.suite = "s",
                              .test = "A\"",
                              .verdict = Verdict::kPass,
                              .figures = FiguresNamed({{"seconds", 2e-6}})},
                             {.suite = "s",
                              .test = "A\"",
                              .figures = FiguresNamed({{"seconds", 1}, {"flops_per_second", 5}})},
                             {.suite = "s", .test = "B", .summary = "It crashed."},
                             {.suite = "t", .test = "B", .verdict = Verdict::kSkipped}}),
      "export");
  ASSERT_EQ(file.benchmarks.size(), 3U);
  EXPECT_NEAR(Summarize(*file.Find("A\"")).seconds, 2e-6, 1e-12);
  EXPECT_EQ(file.Find("A\"")->repetitions.at(0).counters.at("flops_per_second"), 5);
  EXPECT_EQ(file.Find("s.B")->error, "It crashed.");
  EXPECT_TRUE(file.Find("t.B")->skip);
}

TEST(GbenchPeaks, MistakesInTheWordsAreNamed) {
  const auto refusal = [](const char* words) {
    return ErrorTextOf([&] { ParsePeakChecks(Split(words, ' ')); });
  };
  EXPECT_THAT(refusal("PEAK_BANDWIDTH A 80"), HasSubstr("0.8"));
  EXPECT_THAT(refusal("PEAK_FLOPS A 0.5"), HasSubstr("fp32, fp64, bf16 or int8"));
  EXPECT_THAT(refusal("PEAK_FLOPS A ROOFLINE"), HasSubstr("a pattern and a share"));
  EXPECT_THAT(refusal("PEAK_BANDWIDTH A 0.5 B 0.5"), HasSubstr("Repeat PEAK_BANDWIDTH"));
  EXPECT_EQ(ParsePeakChecks(Split("ROOFLINE A 5% L2 fp32 PEAK_BANDWIDTH B 1", ' ')).size(), 2U);
}

TEST(GbenchPeaks, CountersBecomeWorkPerIteration) {
  Benchmark benchmark{.name = "A/real_time/threads:2",
                      .threads = 2,
                      .repetitions = {{1e-6, 3e-6, 10, {{"GFLOPS", 4}, {"n", 7}}},
                                      {2e-6, 4e-6, 10, {{"GFLOPS", 2}, {"n", 7}}}}};
  EXPECT_DOUBLE_EQ(FlopsOf(benchmark, ""), 4000);
  EXPECT_THAT(ErrorTextOf([&] { FlopsOf(benchmark, "n"); }), HasSubstr("is not a rate"));
  EXPECT_THAT(ErrorTextOf([&] { BytesOf(benchmark); }), HasSubstr("SetBytesProcessed"));
  benchmark.library_version = "v1.9.5";
  EXPECT_DOUBLE_EQ(FlopsOf(benchmark, ""), 2000);
}

}  // namespace
}  // namespace peakgate::gbench

#include "subjects/command/pattern.h"

#include <gmock/gmock.h>

#include "support/error_text.h"

namespace peakgate {
namespace {

using testing::HasSubstr;

RunFigure RateIn(const std::string& pattern, const std::string& output) {
  return PatternOf({.rate = pattern})->Read(output).at("");
}

RunFigure CostIn(const std::string& pattern, const std::string& output) {
  return PatternOf({.cost = pattern})->Read(output).at("");
}

TEST(Pattern, TakesTheLastMatchAlsoOnAProgressBar) {
  const auto rate = [](const std::string& output) {
    return 1 / RateIn("images/sec: *([0-9.e+]+)", output).amount;
  };
  EXPECT_DOUBLE_EQ(rate("images/sec: 1\nimages/sec: 20.5\ndone\n"), 20.5);
  EXPECT_DOUBLE_EQ(rate("images/sec: 1\rimages/sec: 2e+3\r\n"), 2000);
  EXPECT_DOUBLE_EQ(rate("images/sec: 1 images/sec: 3"), 3);
  EXPECT_DOUBLE_EQ(rate(std::string(1 << 20, '1') + " images/sec: 4"), 4);
  EXPECT_DOUBLE_EQ(rate("\x1b[1mimages/sec:\x1b[0m \x1b[38;5;2m5\x1b[0m\r\n"), 5);
}

TEST(Pattern, ReadsTheWholeNumberOfWhichItCapturesAPart) {
  const std::pair<const char*, double> cases[] = {
      {"1,399.05", 1399.05},  {"1.399,05", 1399.05}, {"1,234,567", 1234567},
      {"1.234.567", 1234567}, {"1'399.5", 1399.5},   {"12,5", 12.5},
      {"0,125", 0.125},       {"1.2e6", 1.2e6},      {"1.2E+06", 1.2e6},
      {"3e-2", 0.03},         {".5", 0.5},           {"7.", 7}};
  for (const auto& [text, value] : cases) {
    for (const char* pattern : {"([0-9.]+) ?apples", "took ([0-9.]+)", "took (.*) apples"}) {
      const RunFigure figure = CostIn(pattern, fmt::format("2 runs took {} apples", text));
      EXPECT_DOUBLE_EQ(figure.amount, value) << pattern << " on " << text;
      EXPECT_EQ(figure.doubt, "");
    }
  }
  EXPECT_DOUBLE_EQ(CostIn("= (.*)", "= 1 399,5").amount, 1399.5);
  EXPECT_DOUBLE_EQ(CostIn("^a,([0-9]+),", "a,100,250").amount, 100);
  EXPECT_THAT(CostIn("= (.*)", "= 1,399").doubt, HasSubstr("two meanings, and is read as 1399"));
}

TEST(Pattern, AUnitScalesTheFigureAndTellsACostFromARate) {
  const std::pair<const char*, double> rates[] = {
      {"1.6 GB/s", 1.6e9},        {"400MB/s", 4e8},  {"2 KiB/sec", 2048},
      {"1.5M items/s", 1.5e6},    {"3 GFLOPS", 3e9}, {"120 /min", 2},
      {"5 tokens per second", 5}, {"2.5k/s", 2500},  {"4 Melem/s", 4e6}};
  for (const auto& [text, value] : rates) {
    for (const RunFigure& figure : {RateIn("([0-9.]+)", text), CostIn("([0-9.]+)", text)}) {
      EXPECT_DOUBLE_EQ(1 / figure.amount, value) << text;
      EXPECT_EQ(figure.metric, &kRateMetric) << text;
    }
  }
  const std::pair<const char*, double> times[] = {
      {"x 100 ns/op", 1e-7},    {"x 2.5\u00b5s", 2.5e-6}, {"x 1.5s/it", 1.5},
      {"x 0m1.25s", 1.25},      {"x 2 min 3 s", 123},     {"x ms/step: 30", 0.03},
      {"x time (us) = 4", 4e-6}};
  for (const auto& [text, value] : times) {
    const RunFigure figure = RateIn("^x [^0-9]*([0-9.]+)", text);
    EXPECT_DOUBLE_EQ(figure.amount, value) << text;
    EXPECT_EQ(figure.metric, &kTimeMetric) << text;
  }
  EXPECT_DOUBLE_EQ(CostIn("= ([0-9:.]+)", "= 1:02.5").amount, 62.5);
  EXPECT_DOUBLE_EQ(CostIn("([0-9.]+)", "3 MiB").amount, 3 << 20);
  EXPECT_EQ(RateIn("mean ([0-9]+)", "mean 500 min 300").metric, &kRateMetric);
  EXPECT_EQ(RateIn("([0-9.]+)", "2 it/s").dimension, RateIn("([0-9.]+)", "2 s/it").dimension);
  EXPECT_NE(CostIn("([0-9.]+)", "2m").dimension, CostIn("([0-9.]+)", "2s").dimension);
  // As a record holds it.
  EXPECT_DOUBLE_EQ(1 / RateIn("([0-9.]+) MB/s", "400 MB/s").amount, 400);
}

TEST(Pattern, NeverMakesUpAFigure) {
  EXPECT_THAT(ErrorTextOf([] { RateIn("rate (\\S+)", "nothing"); }), HasSubstr("printed no rate"));
  for (const char* number : {"0", "-1", "nan", "inf", "1.2.3"}) {
    EXPECT_THAT(ErrorTextOf([&] { RateIn("rate (\\S+)", std::string("rate ") + number); }),
                HasSubstr("not a number above zero"));
  }
  EXPECT_THAT(ErrorTextOf([] { PatternOf({.rate = "rate [0-9]+"}); }),
              HasSubstr("--rate \"rate [0-9]+\" has no group"));
  EXPECT_THAT(ErrorTextOf([] { PatternOf({.cost = "("}); }),
              HasSubstr("not a valid regular expression"));
  EXPECT_THAT(ErrorTextOf([] { PatternOf({.rows = "(a) (1)"}); }),
              HasSubstr("needs the groups name"));
}

TEST(Pattern, NestedRepeatsEnd) {
  const std::string output = "1000 items/s\n" + std::string(60, '3') + " items of s\n";
  EXPECT_DOUBLE_EQ(1 / RateIn("(([0-9]+,?)+) items/s", output).amount, 1000);
}

TEST(Pattern, RowsAreNamedAndOneBadRowLeavesTheOthers) {
  const RunFigures rows =
      PatternOf({.rows = R"(^(?<name>\S+) +(?<cost>[0-9.,]+ \w+)$)"})
          ->Read("name time\r\na 9 ms\ra 2 ms\r\nb 1,500.5 us  \na 3 s\nc 0 ms\n");
  EXPECT_DOUBLE_EQ(rows.at("a").amount, 2e-3);
  EXPECT_DOUBLE_EQ(rows.at("a #2").amount, 3);
  EXPECT_DOUBLE_EQ(rows.at("b").amount, 1500.5e-6);
  EXPECT_THAT(rows.at("c").error, HasSubstr("not a number above zero"));
  EXPECT_EQ(rows.size(), 4);
}

}  // namespace
}  // namespace peakgate

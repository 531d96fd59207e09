#include "reports/escapes.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "core/system/json.h"
#include "reports/measurements.h"

namespace peakgate {
namespace {

TEST(CleanText, KeepsLettersOfAnyScriptAndLineFeeds) {
  EXPECT_EQ(CleanText("a\n\u00b5\u4e2d\U0001F600"), "a\n\u00b5\u4e2d\U0001F600");
}

TEST(CleanText, ReplacesControlsAndWhatIsNotUtf8) {
  EXPECT_EQ(CleanText("\r\x7f\xc2\x9b\xe2\x80\xa8\xef\xbf\xbe"), "?????");
  EXPECT_EQ(CleanText("\xc0\xbc"), "\ufffd\ufffd");  // an overlong '<'
  EXPECT_EQ(CleanText("\xed\xa0\x80"), "\ufffd\ufffd\ufffd");
  EXPECT_EQ(CleanText("\xe4<\xe4\xb8"), "\ufffd<\ufffd\ufffd");
}

TEST(CleanText, AnyBytesBecomeUtf8AlsoWhenClipped) {
  std::mt19937 random(1);
  for (int i = 0; i < 2000; ++i) {
    std::string bytes(12, ' ');
    for (char& byte : bytes) byte = static_cast<char>(0x70 + random() % 0x90);
    const std::string clipped = Clipped(bytes, 3 + i % 30);
    EXPECT_LE(clipped.size(), 3 + i % 30);
    EXPECT_NO_THROW(Json(clipped).dump());
  }
}

TEST(WithoutLogCommands, ChangesOnlyWhatTheRunnerWouldObey) {
  EXPECT_EQ(WithoutLogCommands("ns::f a[1] ## b"), "ns::f a[1] ## b");
  EXPECT_EQ(WithoutLogCommands("::a::\n \u00a0::b\nc ###[d]"), "\\::a::\n \u00a0\\::b\nc ###\\[d]");
}

TEST(CtestMeasurements, HavePlainNamesThatDoNotCollide) {
  Result result{.workload = "</a>\"",
                .assertion = "EXPECT_TIME_BELOW",
                .figures = FiguresNamed({{"seconds", 1.5e-7}, {"seconds_high", INFINITY}})};
  EXPECT_EQ(FormatCtestMeasurements({result, {.assertion = kWholeTest}}),
            "<CTestMeasurement type=\"text/string\" name=\"time_below.__a__.verdict\">fail"
            "</CTestMeasurement>\n"
            "<CTestMeasurement type=\"numeric/double\" name=\"time_below.__a__.seconds\">1.5e-07"
            "</CTestMeasurement>\n");
  FigureNamer namer;
  namer.Name(result);
  result.workload = "..a..";
  EXPECT_EQ(namer.Name(result).at(1).name, "time_below.__a__-2.seconds");
}

}  // namespace
}  // namespace peakgate

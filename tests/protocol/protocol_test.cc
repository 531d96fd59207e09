#include "protocol/replay.h"

#include <gtest/gtest.h>

#include "core/system/text.h"
#include "support/error_text.h"

namespace peakgate {
namespace {

TEST(Protocol, WorkersReportArrivesWhole) {
  Ready sent{.work = {128, "fp32", 64, 8, 0.99, true},
             .profile = {.time = Seconds(0.001), .cost = Seconds(0.002)},
             .libraries = {{"/lib/a.so"}, {"/lib/b.so"}},
             .tolerance = 0.1};
  sent.profile.use.threads = 16;
  const auto ready = Decode<Ready>(Encode(sent));
  EXPECT_TRUE(ready.work == sent.work);
  EXPECT_EQ(ready.profile.cost.count(), 0.002);
  EXPECT_EQ(ready.profile.use.threads, 16);
  EXPECT_EQ(ready.libraries.opened.at(0), "/lib/b.so");
  EXPECT_EQ(ready.tolerance, 0.1);
  EXPECT_FALSE(ready.host_tolerance);
}

TEST(Protocol, OrderArrivesWhole) {
  const auto order = Decode<Order>(Encode(Order{{.lead_in = 7, .calls = 5}, 2, 3}));
  EXPECT_EQ(order.slice.lead_in, 7);
  EXPECT_EQ(order.slice.calls, 5);
  EXPECT_EQ(order.cpu, 3);
  EXPECT_FALSE(Decode<Order>(Encode(Order{})).cpu);
}

TEST(Protocol, AnotherReleaseIsNamedAsTheCause) {
  const std::string line = R"({"protocol":1})";
  EXPECT_TRUE(MatchesPattern(ErrorTextOf([&] { Decode<Ready>(line); }), "*different releases*"));
  EXPECT_TRUE(
      MatchesPattern(ErrorTextOf([&] { Decode<Assignment>(line); }), "*different releases*"));
}

TEST(Protocol, ADamagedLineIsAnError) {
  for (const char* line : {"", "[]", R"({"type":"ready"})", R"({"type":"samples","seconds":1})"}) {
    EXPECT_THROW(Decode<Ready>(line), BasicError) << line;
    EXPECT_THROW(Decode<Samples>(line), BasicError) << line;
  }
}

TEST(Protocol, AnyTextStaysOnOneLine) {
  const std::string line = Encode(Threw{"a\nb\xff"});
  EXPECT_EQ(line.find('\n'), std::string::npos);
  EXPECT_EQ(Decode<Threw>(line).text, "a\nb\xff");
}

}  // namespace
}  // namespace peakgate

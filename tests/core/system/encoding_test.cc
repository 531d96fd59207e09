#include "core/system/encoding.h"

#include <gmock/gmock.h>

#include "core/system/json.h"
#include "support/error_text.h"

namespace peakgate {
namespace {

using std::string_view_literals::operator""sv;
using ::testing::HasSubstr;

TEST(Encoding, OnlyTheByteOrderMarkChoosesTheEncoding) {
  EXPECT_EQ(DecodeText("\xEF\xBB\xBF\xC2\xB5s", "f"), "\u00B5s");
  EXPECT_EQ(DecodeText("\xFF\xFE\xB5\0s\0"sv, "f"), "\u00B5s");
  EXPECT_EQ(DecodeText("\xFE\xFF\0\xB5\0s"sv, "f"), "\u00B5s");
  EXPECT_EQ(DecodeText("m\0s\0"sv, "f"), "m\0s\0"sv);
  EXPECT_EQ(DecodeText("\xFF\xFE", "f"), "");
}

TEST(Encoding, DamagedUtf16IsToldFromOneThatIsCutOff) {
  EXPECT_EQ(ErrorTextOf([] { DecodeText("\xFF\xFE\0\xDCs\0"sv, "f"); }),
            "f:1: is not valid UTF-16; save it as UTF-8");
  EXPECT_THAT(ErrorTextOf([] { DecodeText("\xFF\xFEm\0s"sv, "f"); }), HasSubstr("is cut off"));
}

TEST(Encoding, Utf16WithoutAMarkIsRefusedByName) {
  for (const std::string_view bytes : {"{\0}\0"sv, "\0{\0}"sv}) {
    EXPECT_THAT(ErrorTextOf([&] { ParseJson(bytes, "f"); }),
                HasSubstr("UTF-16 without a byte-order mark"));
  }
}

TEST(Encoding, OverlongSurrogateAndCutOffSequencesAreNotUtf8) {
  EXPECT_TRUE(IsUtf8(""));
  EXPECT_TRUE(IsUtf8("a\0\u00B5\uFFFD\U0010FFFF"sv));
  for (const char* bytes :
       {"\xB5s", "\xC0\xBC", "\xED\xA0\x80", "\xF4\x90\x80\x80", "a\xE4\xB8", "\xE4<<"}) {
    EXPECT_FALSE(IsUtf8(bytes)) << testing::PrintToString(bytes);
  }
}

TEST(Encoding, RepairedTextIsWhatAJsonFileGivesBack) {
  EXPECT_EQ(RepairUtf8("\"\xB5s\\\u4E2D"), "\"\uFFFDs\\\u4E2D");
  const std::string bytes = "a\xE9\xB0-\xC0\xBC\xE4";
  EXPECT_EQ(RepairUtf8(bytes), ParseJson(FormatJson(bytes), "f").get<std::string>());
}

TEST(Encoding, ClippingSplitsNoCharacter) {
  const std::string text = "a\u00B5\U0001F680";
  std::vector<std::size_t> sizes;
  for (std::size_t most = 0; most <= 8; ++most) sizes.push_back(ClipUtf8(text, most).size());
  EXPECT_THAT(sizes, testing::ElementsAre(0, 1, 1, 3, 3, 3, 3, 7, 7));
  EXPECT_EQ(ClipUtf8("\x80\x80\x80", 2), "\x80\x80");
}

TEST(Encoding, CodePointsRoundTripAndAStrayByteSwallowsNothing) {
  EXPECT_EQ(FromCodePoints(ToCodePoints("a\u00B5\u4E2D\U0001F680")), "a\u00B5\u4E2D\U0001F680");
  EXPECT_EQ(ToCodePoints("\xE4<"), U"\uFFFD<");
}

}  // namespace
}  // namespace peakgate

#include "core/system/json.h"

#include <gmock/gmock.h>

#include "support/error_text.h"

namespace peakgate {
namespace {

using ::testing::StartsWith;

std::string JsonErrorOf(std::string_view text) {
  return ErrorTextOf([&] { ParseJson(text, "f.json"); });
}

std::string Reformatted(std::string_view text) { return ParseJson(text, "f.json").dump(); }

std::string Utf16Bytes(std::u16string_view text, bool little_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(little_endian ? unit & 0xff : unit >> 8);
    bytes += static_cast<char>(little_endian ? unit >> 8 : unit & 0xff);
  }
  return bytes;
}

TEST(Json, EveryKindOfValueSurvivesReading) {
  const std::string text =
      R"({"a":[1,-2,0.1,[],[[true],{}],{"b":null},"c"],"d":{"e":false},"f":18446744073709551615})";
  EXPECT_EQ(Reformatted(text), text);
  EXPECT_EQ(Reformatted("7"), "7");
}

TEST(Json, ByteOrderMarkCrlfAndCommentsReadTheSame) {
  EXPECT_EQ(Reformatted("\xEF\xBB\xBF{\r\n// why\r\n\"a\": /* because */ 1\r\n}\r\n"),
            R"({"a":1})");
}

TEST(Json, Utf16ReadsTheSameInBothByteOrders) {
  for (const bool little_endian : {true, false}) {
    EXPECT_EQ(Reformatted(Utf16Bytes(u"\uFEFF[\"\u00B5s \U0001F680\"]", little_endian)),
              "[\"\u00B5s \U0001F680\"]");
  }
}

TEST(Json, Utf16ThatIsCutOffIsRefused) {
  EXPECT_THAT(JsonErrorOf(Utf16Bytes(u"\uFEFF[]", true) + "x"),
              StartsWith("f.json:1: is not valid UTF-16"));
}

TEST(Json, SyntaxErrorNamesItsLine) {
  EXPECT_THAT(JsonErrorOf("{\n\"a\": 1,\n\"b\": oops\n}"), StartsWith("f.json:3: not valid JSON"));
  EXPECT_THAT(JsonErrorOf("{\r\n\"a\": [1"), StartsWith("f.json:2: not valid JSON"));
  EXPECT_THAT(JsonErrorOf("{}\n\n{}"), StartsWith("f.json:3: not valid JSON"));
  EXPECT_THAT(JsonErrorOf("[\n1e999\n]"), StartsWith("f.json:2: a number is too large"));
}

TEST(Json, TrailingCommaIsNamedWithItsLine) {
  EXPECT_EQ(JsonErrorOf("[\n1,\n]"),
            "f.json:2: not valid JSON: remove the comma after the last item");
}

TEST(Json, ConflictMarkersAreNamedWithTheirLine) {
  EXPECT_THAT(JsonErrorOf("{\n<<<<<<< HEAD\n\"a\": 1\n=======\n\"a\": 2\n>>>>>>> topic\n}"),
              StartsWith("f.json:2: holds git conflict markers"));
}

TEST(Json, EmptyFileIsCalledEmpty) {
  EXPECT_EQ(JsonErrorOf(""), "f.json:1: the file is empty");
  EXPECT_EQ(JsonErrorOf(" \n"), "f.json:1: the file is empty");
}

TEST(Json, ZeroByteDoesNotHideTheRest) {
  EXPECT_THAT(JsonErrorOf(std::string("{}\n\0rest", 8)), StartsWith("f.json:2: holds a zero byte"));
}

TEST(Json, KeyMayStandOnceInEachObject) {
  EXPECT_EQ(Reformatted(R"([{"a":{"a":1}},{"a":2}])"), R"([{"a":{"a":1}},{"a":2}])");
  EXPECT_THAT(JsonErrorOf("{\"a\": null,\n\"b\": {},\n\"a\": 2}"),
              StartsWith(R"(f.json:3: the key "a" appears twice)"));
}

TEST(Json, DeepNestingIsRefusedBeforeItFillsTheStack) {
  const std::string deepest = std::string(64, '[') + std::string(64, ']');
  EXPECT_EQ(Reformatted(deepest), deepest);
  EXPECT_THAT(JsonErrorOf(std::string(1000000, '[')), StartsWith("f.json:1: nested more than 64"));
}

TEST(Json, WrittenFileHasSortedKeysAndReadsBackExactly) {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "f.json";
  WriteJsonFile(file, {{"b", 0.1 + 0.2}, {"a", "\xFF"}});
  EXPECT_EQ(ReadFile(file), "{\n  \"a\": \"\uFFFD\",\n  \"b\": 0.30000000000000004\n}\n");
  EXPECT_EQ(ReadJsonFile(file).at("b").get<double>(), 0.1 + 0.2);
}

}  // namespace
}  // namespace peakgate

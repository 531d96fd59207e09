#include "core/system/json_field.h"

#include <gmock/gmock.h>

#include <cstdint>

#include "support/error_text.h"

namespace peakgate {
namespace {

class JsonFields : public ::testing::Test {
 protected:
  const Json json_ = Json::parse(R"({"format": 2, "runs": [{"cores": 1.5, "on": true}],
      "name": "a", "none": null, "edge": 2147483648, "bytes": 9007199254740993, "a\nb": -1})");
  const JsonField top_{json_, {.name = "f.json"}};
};

TEST_F(JsonFields, GiveValuesOfTheTypeAskedFor) {
  EXPECT_EQ(top_["name"].Text(), "a");
  EXPECT_EQ(top_["format"].Count(), 2);
  EXPECT_EQ(top_["bytes"].Count<std::uint64_t>(), 9007199254740993U);
  EXPECT_EQ(top_["runs"].Elements().at(0)["cores"].Number(), 1.5);
  EXPECT_TRUE(top_["runs"].Elements().at(0)["on"].Flag());
}

TEST_F(JsonFields, NullAndAbsentKeysTakeTheDefaultOrAreCalledMissing) {
  for (const std::string key : {"none", "absent"}) {
    EXPECT_EQ(top_[key]["deeper"].TextOrEmpty(), "");
    EXPECT_EQ(top_[key].NumberOrZero(), 0);
    EXPECT_TRUE(top_[key].FlagOr(true));
    EXPECT_TRUE(top_[key].MembersOrNone().empty());
    EXPECT_EQ(ErrorTextOf([&] { top_[key].Text(); }),
              "f.json: /" + key + " is missing; it must be a text");
  }
}

TEST_F(JsonFields, ErrorNamesTheFileTheKeyAndTheCause) {
  const JsonField cores = top_["runs"].Elements().at(0)["cores"];
  EXPECT_EQ(ErrorTextOf([&] { cores.Count(); }),
            "f.json: /runs/0/cores is 1.5; it must be a whole number, zero or more");
  EXPECT_THAT(ErrorTextOf([&] { top_["edge"].Count(); }), testing::HasSubstr("is 2147483648"));
  EXPECT_EQ(ErrorTextOf([&] { top_["a\nb"].Number(); }),
            "f.json: /a?b is -1; it must be a finite number, zero or more");
  EXPECT_EQ(ErrorTextOf([&] { top_["name"]["first"]; }),
            R"(f.json: /name is "a"; it must be an object)");
}

TEST_F(JsonFields, AdviceEndsEachErrorButTheOneThatAsksForAnUpgrade) {
  const JsonField top(json_, {.name = "f.json", .advice = "Write it again"});
  EXPECT_EQ(ErrorTextOf([&] { top["runs"].Elements().at(0).RequireObject({"cores"}); }),
            "f.json: /runs/0/on is an unknown key. Write it again");
  EXPECT_NO_THROW(top["format"].RefuseFormatAbove(2));
  EXPECT_EQ(ErrorTextOf([&] { top["format"].RefuseFormatAbove(1); }),
            "f.json: has format 2, and this peakgate reads up to format 1; upgrade peakgate");
}

TEST_F(JsonFields, HandWrittenFileIsDescribedInItsAuthorsWords) {
  const JsonField top(json_, {.name = "f.json", .is_hand_written = true});
  EXPECT_EQ(ErrorTextOf([&] { top["runs"].Elements().at(0)["on"].Text(); }),
            "f.json: runs[0].on is true, but must be text in quotes");
  EXPECT_EQ(ErrorTextOf([&] { top.Elements(); }), "f.json is an object, but must be a list");
}

}  // namespace
}  // namespace peakgate

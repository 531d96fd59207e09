#include <gmock/gmock.h>
#include <pwd.h>

#include <array>
#include <cmath>

#include "core/settings/scratch_project.h"

namespace peakgate {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

class SettingVariables : public ::testing::Test, public ScratchProject {};

TEST_F(SettingVariables, UnsetAndEmptyOnesLeaveTheDefaults) {
  const Settings settings =
      Load({{"PEAKGATE_BASE", ""}, {"PEAKGATE_TOLERANCE", " "}, {"PEAKGATE_BASELINES", ""}});
  EXPECT_FALSE(settings.base);
  EXPECT_EQ(settings.tolerance, 0.03);
  EXPECT_FALSE(settings.budget);
  EXPECT_EQ(settings.fail_on, std::set{FailOn::kNoReplay});
  EXPECT_FALSE(settings.strict);
  EXPECT_TRUE(settings.replay);
  EXPECT_EQ(settings.baselines, root() / "baselines");
  EXPECT_TRUE(settings.file.empty());
}

TEST_F(SettingVariables, EachOneIsRead) {
  const Settings settings = Load({{"PEAKGATE_BASE", "origin/main"},
                                  {"PEAKGATE_TOLERANCE", "0.05"},
                                  {"PEAKGATE_BUDGET", "2.5"},
                                  {"PEAKGATE_FAIL_ON", "drift, no-baseline"},
                                  {"PEAKGATE_BASELINES", "/my store"},
                                  {"PEAKGATE_CACHE", "/my cache/"},
                                  {"PEAKGATE_CACHE_LIMIT", "500M"},
                                  {"PEAKGATE_REPLAY", "off"}});
  EXPECT_EQ(settings.base, "origin/main");
  EXPECT_EQ(settings.tolerance, 0.05);
  EXPECT_EQ(settings.budget.value().count(), 2.5);
  EXPECT_EQ(settings.fail_on, (std::set{FailOn::kNoBaseline, FailOn::kDrift}));
  EXPECT_EQ(settings.baselines, "/my store");
  EXPECT_EQ(settings.cache, "/my cache");
  EXPECT_EQ(settings.cache_limit_bytes, 500 << 20);
  EXPECT_FALSE(settings.replay);
}

TEST_F(SettingVariables, PercentageIsTheSameNumberAsItsFraction) {
  for (const char* text : {"0.07", "7%", " 7 % ", "+7.0%", ".07", "7e-2", "7\u00A0%"}) {
    EXPECT_EQ(Load({{"PEAKGATE_TOLERANCE", text}}).tolerance, 0.07) << text;
  }
}

TEST_F(SettingVariables, TimesAndSizesTakeUnits) {
  EXPECT_EQ(Load({{"PEAKGATE_BUDGET", "500ms"}}).budget.value().count(), 0.5);
  EXPECT_EQ(Load({{"PEAKGATE_BUDGET", "2 min"}}).budget.value().count(), 120);
  for (const char* text : {"1.5G", "1.5 GiB", "1.5gb", "1536M", "1610612736"}) {
    EXPECT_EQ(Load({{"PEAKGATE_CACHE_LIMIT", text}}).cache_limit_bytes, 1536 << 20) << text;
  }
}

TEST_F(SettingVariables, StrictFailsOnEverything) {
  const Settings settings = Load({{"PEAKGATE_STRICT", "1"}, {"PEAKGATE_FAIL_ON", "drift"}});
  EXPECT_TRUE(settings.strict);
  EXPECT_EQ(
      settings.fail_on,
      Load({{"PEAKGATE_FAIL_ON", "inconclusive,no-baseline,missing-device,drift,no-replay,gone"}})
          .fail_on);
  EXPECT_EQ(settings.fail_on.size(), 6);
}

TEST_F(SettingVariables, RelativePathStartsAtTheRootAndTildeAtHome) {
  const Settings settings =
      Load({{"PEAKGATE_BASELINES", "./perf/records"}, {"PEAKGATE_CACHE", "~/snapshots"}});
  EXPECT_EQ(settings.baselines, root() / "perf/records");
  EXPECT_EQ(settings.cache, "/home/user/snapshots");
}

TEST_F(SettingVariables, DefaultCacheFollowsXdgThenHome) {
  EXPECT_EQ(Load({{"XDG_CACHE_HOME", "/xdg"}}).cache, "/xdg/peakgate");
  EXPECT_EQ(Load({{"XDG_CACHE_HOME", "relative"}}).cache, "/home/user/.cache/peakgate");
  EXPECT_EQ(Load().cache, "/home/user/.cache/peakgate");
}

TEST_F(SettingVariables, WithoutHomeThePasswordDatabaseDecides) {
  const passwd* user = ::getpwuid(::getuid());
  if (user == nullptr) {
    EXPECT_THAT(VariableError("HOME", ""), HasSubstr("set PEAKGATE_CACHE"));
  } else {
    const fs::path home = user->pw_dir;
    EXPECT_EQ(Load({{"HOME", ""}}).cache, home / ".cache/peakgate");
  }
}

TEST_F(SettingVariables, BadValueNamesTheVariableAndWhatWasMeant) {
  const std::vector<std::array<const char*, 3>> cases = {
      {"PEAKGATE_TOLERANCE", "3", "for 3%, write 0.03"},
      {"PEAKGATE_TOLERANCE", "1", "for 1%, write 0.01"},
      {"PEAKGATE_TOLERANCE", "0,03", R"(did you mean "0.03"?)"},
      {"PEAKGATE_TOLERANCE", "-0.1", "at least 0"},
      {"PEAKGATE_TOLERANCE", "300%", "below 100%"},
      {"PEAKGATE_TOLERANCE", "nan", "such as 0.03 or 3%"},
      {"PEAKGATE_TOLERANCE", "3%%", "such as 0.03 or 3%"},
      {"PEAKGATE_BUDGET", "0", "above 0"},
      {"PEAKGATE_BUDGET", "1e30", "at most a day"},
      {"PEAKGATE_BUDGET", "5 apples", "15s"},
      {"PEAKGATE_CACHE_LIMIT", "5", "5G"},
      {"PEAKGATE_CACHE_LIMIT", "-5G", "5G"},
      {"PEAKGATE_FAIL_ON", "drift,no_baseline", R"(did you mean "no-baseline"?)"},
      {"PEAKGATE_STRICT", "2", "on or off"},
      {"PEAKGATE_REPLAY", "of", "on or off"},
      {"PEAKGATE_BASE", "--all", "a git revision"},
      {"PEAKGATE_CACHE", "cache\r", R"("cache?")"},
  };
  for (const auto& row : cases) {
    const std::string error = VariableError(row[0], row[1]);
    EXPECT_THAT(error, StartsWith(row[0]));
    EXPECT_THAT(error, HasSubstr(row[2]));
  }
}

TEST_F(SettingVariables, NearMissNamesTheRightVariable) {
  const Variables meant = {
      {"PEAKGATE_TOLERENCE", "PEAKGATE_TOLERANCE"}, {"peakgate_tolerance", "PEAKGATE_TOLERANCE"},
      {"PEAKGATE_BASELINE", "PEAKGATE_BASELINES"},  {"PEAKGATE_BSAE", "PEAKGATE_BASE"},
      {"PEAKGATE_FAILON", "PEAKGATE_FAIL_ON"},      {"PEAKGATE_CACHE_DIR", "PEAKGATE_CACHE"}};
  for (const auto& [typed, right] : meant) {
    EXPECT_THAT(VariableError(typed, "1"), HasSubstr(fmt::format("did you mean {}?", right)));
  }
}

TEST_F(SettingVariables, UnrelatedNamesPass) {
  for (const char* name :
       {"PEAKGATE_INTERNAL_BASE", "PEAKGATE_DIR", "PEAKGATE_ROOT", "peakgate_DIR",
        "PEAKGATE_VERSION", "PEAKGATE_BUILD_DIR", "PEAKGATE_", "TOLERENCE"}) {
    EXPECT_NO_THROW(Load({{name, "1"}})) << name;
  }
}

TEST(ValuesInCode, ShareIsAboveZeroAndAtMostOne) {
  EXPECT_EQ(CheckedShare(1, "the share"), 1);
  EXPECT_EQ(ErrorTextOf([] { CheckedShare(80, "the share"); }),
            "the share is 80, but a share is at most 1; for 80%, write 0.80");
  for (const double share : {0.0, -0.5, 101.0, std::nan("")}) {
    EXPECT_THROW(CheckedShare(share, "the share"), Error) << share;
  }
}

TEST(ValuesInCode, ToleranceIsAtLeastZeroAndBelowOne) {
  EXPECT_EQ(CheckedTolerance(0, "Tolerance"), 0);
  EXPECT_THAT(ErrorTextOf([] { CheckedTolerance(2.5, "Tolerance"); }), HasSubstr("write 0.025"));
  EXPECT_THROW(CheckedTolerance(std::nan(""), "Tolerance"), Error);
}

}  // namespace
}  // namespace peakgate

#include "core/system/text.h"

#include <fnmatch.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace peakgate {
namespace {

// Short words from few letters, so that about as many match as do not.
std::string DrawWord(const std::string& letters) {
  const auto length = *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::size_t>(1, 6));
  return *rc::gen::container<std::string>(length, rc::gen::elementOf(letters));
}

bool LibcMatches(const std::string& text, const std::string& pattern) {
  return ::fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

TEST(Patterns, FilterAgreesWithTheCLibrary) {
  EXPECT_TRUE(rc::check([] {
    for (int i = 0; i < 20; ++i) {
      const std::string text = DrawWord("ab");
      const std::string first = DrawWord("ab**?");
      const std::string second = DrawWord("ab**?");
      const std::string excluded = DrawWord("ab**?");
      RC_ASSERT(MatchesPattern(text, first) == LibcMatches(text, first));
      const bool wanted = LibcMatches(text, first) || LibcMatches(text, second);
      const std::string filter = Join({Join({first, second}, ":"), excluded}, "-");
      RC_ASSERT(MatchesFilter(text, filter) == (wanted && !LibcMatches(text, excluded)));
    }
  }));
}

TEST(Patterns, FilterWithoutAWantedPartWantsEverything) {
  EXPECT_TRUE(MatchesFilter("Blas.Dgemm", ""));
  EXPECT_TRUE(MatchesFilter("Blas.Dgemm", "-*Slow*"));
  EXPECT_FALSE(MatchesFilter("Blas.Slow", "-*Fast*:*Slow*"));
}

TEST(Patterns, BracketsAndDotsAreOrdinary) {
  EXPECT_TRUE(MatchesPattern("a[0].b", "a[0].*"));
  EXPECT_FALSE(MatchesPattern("a0xb", "a[0].b"));
}

TEST(Patterns, ManyStarsDoNotExplode) {
  EXPECT_FALSE(MatchesPattern(std::string(1000, 'a'), "*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*a*b"));
}

TEST(Text, SplitDropsEmptyPartsAndJoinKeepsThem) {
  EXPECT_EQ(Join(Split(",a,,b c,", ','), "|"), "a|b c");
  EXPECT_EQ(Join({"", "a", ""}, "|"), "|a|");
  EXPECT_EQ(Trim(" \t a b\r\n"), "a b");
  EXPECT_EQ(Trim(" \n"), "");
}

TEST(Text, ReplacementIsNotSearchedAgain) {
  EXPECT_EQ(ReplaceAll("aba", "a", "aa"), "aabaa");
  EXPECT_EQ(ReplaceAll("aba", "", "x"), "aba");
}

TEST(Text, NumberIsWholeAndFinite) {
  EXPECT_EQ(ParseNumber(" -1.5e3\n"), -1500.0);
  for (const char* text : {"", "0,03", "3%", "1 2", "nan", "inf", "1e999", "0x10"}) {
    EXPECT_EQ(ParseNumber(text), std::nullopt) << text;
  }
}

TEST(Text, ControlCharactersCannotReachTheTerminal) {
  EXPECT_EQ(Printable("\x1b[2J\r\n\x7f \u00B5s"), "?[2J??? \u00B5s");
}

TEST(Formatting, FiguresHaveThreeDigitsAndAFittingUnit) {
  EXPECT_EQ(FormatSeconds(2e-9), "2.00 ns");
  EXPECT_EQ(FormatSeconds(1.25e-3), "1.25 ms");
  EXPECT_EQ(FormatSeconds(3600), "3600 s");
  EXPECT_EQ(FormatRate(12.34e9, "FLOP"), "12.3 GFLOP/s");
  EXPECT_EQ(FormatRate(0, "B"), "0.00 B/s");
  EXPECT_EQ(FormatBytes(32768), "32 KiB");
  EXPECT_EQ(FormatBytes(1.5 * (1 << 20)), "1.5 MiB");
}

TEST(Formatting, RoundingUpCarriesIntoTheNextUnit) {
  EXPECT_EQ(FormatSeconds(999.7e-6), "1.00 ms");
  EXPECT_EQ(FormatSeconds(99.97e-6), "100 us");
  EXPECT_EQ(FormatSeconds(9.997e-6), "10.0 us");
  EXPECT_EQ(FormatBytes((1 << 20) - 1), "1 MiB");
}

TEST(Formatting, SharesChangesAndCountsReadAsPeopleWriteThem) {
  EXPECT_EQ(FormatShare(0.8), "80%");
  EXPECT_EQ(FormatShare(0.025), "2.5%");
  EXPECT_EQ(FormatChange(1.052), "+5.2%");
  EXPECT_EQ(FormatChange(0.5), "-50.0%");
  EXPECT_EQ(FormatChange(0.9999), "+0.0%");
  EXPECT_EQ(FormatCount(1, "pair"), "1 pair");
  EXPECT_EQ(FormatCount(0, "pair"), "0 pairs");
}

}  // namespace
}  // namespace peakgate

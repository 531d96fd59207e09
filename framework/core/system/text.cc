#include "core/system/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace peakgate {
namespace {

std::string WithoutZeroFraction(double value) {
  std::string text = fmt::format("{:.1f}", value);
  if (text.ends_with(".0")) text.resize(text.size() - 2);
  return text;
}

// Divides `value` until it is below `step`, and returns the name of the unit reached.
template <std::size_t N>
const char* Scale(double& value, double step, const std::array<const char*, N>& units) {
  std::size_t unit = 0;
  for (; value >= step - 0.5 && unit + 1 < N; ++unit) value /= step;
  return units[unit];
}

}  // namespace

std::string GoogleTestPattern(std::string test) {
  // The filter syntax has no escape, and a test registered at run time may have any name.
  std::replace_if(
      test.begin(), test.end(), [](char c) { return c == ':' || c == '-' || c == '*'; }, '?');
  return test;
}

std::string GoogleTestFilterFlag(const std::string& test) {
  return "--gtest_filter=" + GoogleTestPattern(test);
}

std::string_view TakeField(std::string_view& text, char separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return field;
}

std::string ShellQuote(std::string_view word) {
  constexpr std::string_view kPlain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:,@%";
  if (!word.empty() && word.find_first_not_of(kPlain) == std::string_view::npos) {
    return std::string(word);
  }
  return "'" + ReplaceAll(std::string(word), "'", "'\\''") + "'";
}

bool IsPlainWords(const std::string& line) {
  const std::vector<std::string> words = Split(line, ' ');
  const auto program = std::find_if(words.begin(), words.end(), [](const std::string& word) {
    return word.find('=') == std::string::npos;
  });
  return program != words.end() &&
         !MatchesFilter(*program, ".:cd:command:eval:exec:exit:export:set:source:time:ulimit") &&
         std::all_of(words.begin(), words.end(),
                     [](const std::string& word) { return ShellQuote(word) == word; });
}

std::string CMakeCall(const char* command, std::vector<std::string> arguments) {
  for (std::string& argument : arguments) {
    std::string fence;
    while ((argument + "]").find(fmt::format("]{}]", fence)) != std::string::npos) fence += '=';
    argument = fmt::format("[{0}[{1}]{0}]", fence, argument);
  }
  return fmt::format("{}({})\n", command, Join(arguments, " "));
}

std::string FormatRate(double per_second, std::string_view unit) {
  const char* prefix = Scale(per_second, 1000, std::array{"", "k", "M", "G", "T", "P"});
  return fmt::format("{} {}{}/s", ThreeDigits(per_second), prefix, unit);
}

std::string FormatBytes(double bytes) {
  const char* unit = Scale(bytes, 1024, std::array{"B", "KiB", "MiB", "GiB", "TiB"});
  return fmt::format("{} {}", WithoutZeroFraction(bytes), unit);
}

std::string FormatShare(double share) { return WithoutZeroFraction(share * 100) + "%"; }

std::string FormatChange(double ratio) {
  const std::string text = fmt::format("{:+.1f}%", (ratio - 1) * 100);
  return text == "-0.0%" ? "+0.0%" : text;
}

std::string FormatCount(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string TailOf(const std::string& output) {
  constexpr std::size_t kLines = 12;
  constexpr std::size_t kLineBytes = 300;
  constexpr std::size_t kBytes = 64 << 10;
  std::vector<std::string> lines =
      Split(std::string_view(output).substr(output.size() - std::min(output.size(), kBytes)), '\n');
  if (lines.size() > kLines) lines.erase(lines.begin(), lines.end() - kLines);
  for (std::string& line : lines) line = Printable(line.substr(0, kLineBytes));
  return Join(lines, "\n");
}

}  // namespace peakgate

#include "core/settings/values.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>

#include "core/settings/spelling.h"
#include "core/system/error.h"
#include "core/system/text.h"

namespace peakgate {
namespace {

// In the order of the enumeration.
constexpr std::array kFailOnNames = {"inconclusive", "no-baseline", "missing-device",
                                     "drift",        "no-replay",   "gone"};

constexpr double kLongestBudgetSeconds = 24 * 3600;
constexpr double kLargestFigure = 1e7;
constexpr double kMebibyte = 1 << 20;
constexpr double kLargestSizeBytes = 0x1p60;

[[noreturn]] void RejectValue(std::string_view text, std::string_view what,
                              std::string_view expected) {
  throw Error("{} is {}, but must be {}", what, QuoteForMessage(text), expected);
}

struct Quantity {
  double number = 0;
  std::string unit;  // in lower case
};

std::optional<Quantity> TryQuantity(std::string_view text) {
  const std::string plain = WithPlainSpaces(text);
  text = Trim(plain);
  if (text.starts_with('+')) text.remove_prefix(1);
  const std::size_t end = text.find_last_of("0123456789.") + 1;
  const std::optional<double> number = ParseNumber(text.substr(0, end));
  if (!number) return std::nullopt;
  return Quantity{*number, LowerCase(Trim(text.substr(end)))};
}

// The number times the factor of its unit.
double ParseWithUnit(std::string_view text, const std::map<std::string, double>& units,
                     std::string_view what, std::string_view expected) {
  const std::optional<Quantity> quantity = TryQuantity(text);
  if (quantity && units.contains(quantity->unit)) {
    return quantity->number * units.at(quantity->unit);
  }
  const std::string with_point = ReplaceAll(std::string(Trim(text)), ",", ".");
  if (!quantity && TryQuantity(with_point)) {
    throw Error("{} is {}, but a number takes a decimal point and no comma; did you mean {}?", what,
                QuoteForMessage(text), QuoteForMessage(with_point));
  }
  RejectValue(text, what, expected);
}

bool IsPercentage(std::string_view text) { return Trim(text).ends_with('%'); }

// Dividing, unlike multiplying by 0.01, makes "7%" the very same number as 0.07.
double ParseFraction(std::string_view text, std::string_view what, std::string_view expected) {
  const double number = ParseWithUnit(text, {{"", 1}, {"%", 1}}, what, expected);
  return IsPercentage(text) ? number / 100 : number;
}

// 80 is "0.80" and 2.5 is "0.025".
std::string PercentAsFraction(double percent) {
  if (percent == std::floor(percent)) return fmt::format("{:.2f}", percent / 100);
  return fmt::format("{:g}", percent / 100);
}

}  // namespace

double CheckedShare(double share, std::string_view what) {
  if (share > 0 && share <= 1) return share;
  if (share > 1 && share <= 100) {
    throw Error("{} is {}, but a share is at most 1; for {}%, write {}", what, share, share,
                PercentAsFraction(share));
  }
  throw Error("{} is {}, but a share is above 0 and at most 1, such as 0.80 for 80%", what, share);
}

double CheckedTolerance(double tolerance, std::string_view what) {
  if (tolerance >= 0 && tolerance < 1) return tolerance;
  if (tolerance >= 1 && tolerance < 100) {
    throw Error("{} is {}, but a tolerance is below 1; for {}%, write {}", what, tolerance,
                tolerance, PercentAsFraction(tolerance));
  }
  throw Error("{} is {}, but a tolerance is at least 0 and below 1, such as 0.03 for 3%", what,
              tolerance);
}

double ParseShare(std::string_view text, std::string_view what) {
  const double share = ParseFraction(text, what, "a share such as 0.80 or 80%");
  if (IsPercentage(text) && (share <= 0 || share > 1)) {
    RejectValue(text, what, "above 0% and at most 100%");
  }
  return CheckedShare(share, what);
}

double ParseTolerance(std::string_view text, std::string_view what) {
  const double tolerance = ParseFraction(text, what, "a tolerance such as 0.03 or 3%");
  if (IsPercentage(text) && (tolerance < 0 || tolerance >= 1)) {
    RejectValue(text, what, "at least 0% and below 100%");
  }
  return CheckedTolerance(tolerance, what);
}

double ParseFigure(std::string_view text, std::string_view what) {
  constexpr std::string_view kExpected = "a number above 0, in the unit that the key names";
  const double figure = ParseWithUnit(text, {{"", 1}}, what, kExpected);
  if (figure <= 0) RejectValue(text, what, kExpected);
  if (figure > kLargestFigure) {
    throw Error("{} is {:g}, but it counts in units of 10^9; did you mean {:g}?", what, figure,
                figure / 1e9);
  }
  return figure;
}

double ParseSize(std::string_view text, std::string_view what) {
  constexpr std::string_view kExpected = "a size of 1M or more, such as 500M or 5G";
  std::map<std::string, double> units = {{"", 1}, {"b", 1}};
  double factor = 1;
  for (const std::string prefix : {"k", "m", "g", "t"}) {
    factor *= 1024;
    units[prefix] = units[prefix + "b"] = units[prefix + "ib"] = factor;
  }
  // The floor catches a forgotten unit, which would empty the cache.
  const double bytes = ParseWithUnit(text, units, what, kExpected);
  if (bytes < kMebibyte || bytes > kLargestSizeBytes) RejectValue(text, what, kExpected);
  return bytes;
}

std::chrono::duration<double> ParseBudget(std::string_view text, std::string_view what) {
  constexpr std::string_view kExpected =
      "a time above 0 and at most a day, such as 15, 15s or 2min";
  const double seconds = ParseWithUnit(
      text, {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"min", 60}, {"h", 3600}}, what, kExpected);
  if (seconds <= 0 || seconds > kLongestBudgetSeconds) RejectValue(text, what, kExpected);
  return std::chrono::duration<double>(seconds);
}

bool ParseSwitch(std::string_view text, std::string_view what) {
  const std::string word = LowerCase(Trim(text));
  if (word == "1" || word == "on" || word == "true" || word == "yes") return true;
  if (word == "0" || word == "off" || word == "false" || word == "no") return false;
  RejectValue(text, what, "on or off (or 1 or 0, true or false)");
}

const char* NameOf(FailOn setting) { return kFailOnNames.at(static_cast<std::size_t>(setting)); }

std::set<FailOn> ParseFailOn(std::string_view text, std::string_view what) {
  const std::vector<std::string> names(kFailOnNames.begin(), kFailOnNames.end());
  std::string list = LowerCase(Trim(text));
  if (list == "none") return {};
  std::replace_if(
      list.begin(), list.end(), [](char c) { return c == ';' || c == ' ' || c == '\n'; }, ',');
  std::set<FailOn> result;
  for (const std::string& word : Split(list, ',')) {
    const auto found = std::find(names.begin(), names.end(), word);
    if (found == names.end()) {
      throw Error("{} holds the unknown word {}; did you mean \"{}\"? It takes {}, or none alone",
                  what, QuoteForMessage(word), NearestWord(word, names), Join(names, ", "));
    }
    result.insert(static_cast<FailOn>(found - names.begin()));
  }
  return result;
}

std::string ParseRevision(std::string_view text, std::string_view what) {
  const std::string_view revision = Trim(text);
  if (revision.empty() || revision.starts_with('-') || Printable(revision) != revision) {
    RejectValue(text, what, "a git revision such as origin/main");
  }
  return std::string(revision);
}

fs::path ParsePath(std::string_view text, const PathOrigins& origins, std::string_view what) {
  if (Trim(text).empty() || Printable(text) != text) RejectValue(text, what, "a folder's path");
  fs::path path = origins.relative / text;
  // No shell expands the tilde in a JSON file or in a CI recipe's variables.
  if (text == "~" || text.starts_with("~/")) {
    if (origins.home.empty()) RejectValue(text, what, "a full path, since HOME is not set");
    path = origins.home / fs::path(text.substr(1)).relative_path();
  }
  path = path.lexically_normal();
  return path.has_filename() ? path : path.parent_path();
}

std::vector<std::string> SettingNames() {
  return {"base",      "tolerance", "budget",      "fail_on", "strict",
          "baselines", "cache",     "cache_limit", "replay",  "skip_unchanged"};
}

void ApplySetting(std::string_view name, std::string_view text, std::string_view what,
                  const PathOrigins& origins, Settings& settings) {
  if (name == "base") settings.base = ParseRevision(text, what);
  if (name == "tolerance") settings.tolerance = ParseTolerance(text, what);
  if (name == "budget") settings.budget = ParseBudget(text, what);
  if (name == "fail_on") settings.fail_on = ParseFailOn(text, what);
  if (name == "strict") settings.strict = ParseSwitch(text, what);
  if (name == "baselines") settings.baselines = ParsePath(text, origins, what);
  if (name == "cache") settings.cache = ParsePath(text, origins, what);
  if (name == "cache_limit") settings.cache_limit_bytes = ParseSize(text, what);
  if (name == "replay") settings.replay = ParseSwitch(text, what);
  if (name == "skip_unchanged") settings.skip_unchanged = ParseSwitch(text, what);
}

}  // namespace peakgate

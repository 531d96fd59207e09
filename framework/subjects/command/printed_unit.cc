#include "subjects/command/printed_unit.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <utility>

#include "core/settings/spelling.h"
#include "core/system/text.h"

namespace peakgate {
namespace {

bool IsOfUnit(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalpha(byte) != 0 || c == '/' || byte >= 0x80;
}

// Of something that is counted: "MiB", "k", "GFLOP", "images".
struct Counted {
  double scale = 1;
  std::string noun;
};

Counted CountedIn(const std::string& word) {
  constexpr std::string_view kPrefixes = "KMGTP";
  Counted counted{1, word};
  const std::size_t power =
      word.empty() ? std::string_view::npos : kPrefixes.find(word[0] == 'k' ? 'K' : word[0]);
  if (power != std::string_view::npos) {
    const bool is_binary = word.starts_with(word.substr(0, 1) + "iB") || word.substr(1) == "i";
    const std::string rest = word.substr(is_binary ? 2 : 1);
    if (rest.empty() ||
        MatchesFilter(LowerCase(rest), "b:byte*:bit*:flop*:op:ops:it:item*:elem*:hz:ips:pix*:req*"))
      counted = {std::pow(is_binary ? 1024 : 1000, power + 1), rest};
  }
  if (MatchesFilter(LowerCase(counted.noun), "byte:bytes")) counted.noun = "B";
  return counted;
}

// `word` is "ms", "GB/s", "ns/op", "MiB" or anything else.
PrintedUnit UnitNamed(const std::string& word) {
  std::string spelt = word;
  if (MatchesFilter(LowerCase(word), "hz:?hz:fps:qps:rps:ips:?ips:flops:?flops")) spelt += "/s";
  if (MatchesFilter(word, "bps:?bps:Bps:?Bps")) spelt = word.substr(0, word.size() - 2) + "/s";
  const std::size_t slash = std::min(spelt.find('/'), spelt.size());
  const std::string above = spelt.substr(0, slash);
  const std::string below = spelt.substr(std::min(slash + 1, spelt.size()));
  const auto of_time = [](const Counted& counted) {
    return counted.noun == "B" ? "time of a byte" : "time";
  };
  if (const std::optional<double> seconds = SecondsIn(above)) {
    const Counted per = CountedIn(below);
    return {word, "s", *seconds / per.scale, of_time(per), false};
  }
  const Counted counted = CountedIn(above);
  if (const std::optional<double> seconds = SecondsIn(below))
    return {word, counted.noun + "/s", counted.scale / *seconds, of_time(counted), true};
  if (slash < spelt.size()) {
    const std::string name = counted.noun + "/" + below;
    return {word, name, counted.scale, name};
  }
  if (counted.noun == "B") return {word, "B", counted.scale, "bytes"};
  // Minutes or thousandths: it compares only with itself.
  if (word == "m") return {word, word, 1, word};
  return counted.scale == 1 ? PrintedUnit() : PrintedUnit{word, counted.noun, counted.scale};
}

// Takes it from the text, with the spaces before it.
std::string TakeWord(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  std::string word(text.begin(), std::find_if_not(text.begin(), text.end(), IsOfUnit));
  text.remove_prefix(word.size());
  return word;
}

}  // namespace

PrintedUnit UnitAfter(std::string_view text) {
  std::string word = TakeWord(text);
  std::string_view rest = text;
  std::string next = TakeWord(rest);
  double scale = 1;
  // "1.2M items/s"
  if (const Counted prefix = CountedIn(word);
      prefix.noun.empty() && prefix.scale > 1 && !next.empty()) {
    scale = prefix.scale;
    word = std::exchange(next, TakeWord(rest));
  }
  if (word == "per") {
    word = "/" + next;
  } else if (next == "per" || next == "/") {
    word += "/" + TakeWord(rest);
  }
  // In "mean 5 min 3", that word is the next label.
  const std::size_t following = text.find_first_not_of(" :=");
  if (word == "min" && following != std::string_view::npos &&
      std::isdigit(static_cast<unsigned char>(text[following])) != 0)
    return {};
  PrintedUnit unit = UnitNamed(word);
  unit.scale *= scale;
  if (scale > 1) unit.text.clear();
  return unit;
}

PrintedUnit UnitBefore(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" \t:=") + 1);
  const bool is_enclosed = text.ends_with(')') || text.ends_with(']');
  text.remove_suffix(is_enclosed ? 1 : 0);
  const char* start = std::find_if_not(text.rbegin(), text.rend(), IsOfUnit).base();
  // Then it is the unit of the number before.
  const std::string_view earlier = Trim(std::string_view(text.begin(), start));
  if (!is_enclosed && !earlier.empty() &&
      std::isdigit(static_cast<unsigned char>(earlier.back())) != 0)
    return {};
  const std::string word(start, text.end());
  const PrintedUnit unit = UnitNamed(word);
  const bool is_plain = word.find('/') == std::string::npos;
  return (is_plain ? is_enclosed && word != "min" : unit.is_rate.has_value()) ? unit
                                                                              : PrintedUnit();
}

std::optional<double> SecondsIn(std::string_view unit) {
  constexpr std::array<std::pair<const char*, double>, 7> kUnits = {{
      {"ps:psec:picosecond*", 1e-12},
      {"ns:nsec:nsecs:nanos:nanosecond*", 1e-9},
      {"us:\u00b5s:\u03bcs:usec:usecs:micros:microsecond*", 1e-6},
      {"ms:msec:msecs:millis:millisecond*", 1e-3},
      {"s:sec:secs:Sec:second:seconds:Second:Seconds", 1},
      {"min:mins:minute:minutes", 60},
      {"h:hr:hour:hours", 3600},
  }};
  for (const auto& [names, seconds] : kUnits) {
    if (MatchesFilter(unit, names)) return seconds;
  }
  return std::nullopt;
}

}  // namespace peakgate

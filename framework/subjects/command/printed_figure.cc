#include "subjects/command/printed_figure.h"

#include <algorithm>
#include <cctype>
#include <optional>

#include "core/settings/spelling.h"
#include "core/system/text.h"
#include "subjects/command/printed_unit.h"

namespace peakgate {
namespace {

constexpr const char* kDigits = "0123456789";

bool IsDigitAt(std::string_view text, std::size_t at) {
  return at < text.size() && std::isdigit(static_cast<unsigned char>(text[at])) != 0;
}

struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;
};

// Where the number that starts at `at` ends. `joins` tells how many bytes between two digits belong
// to it, if any do.
template <typename Joins>
std::size_t EndOfNumber(std::string_view line, std::size_t at, const Joins& joins) {
  while (true) {
    while (IsDigitAt(line, at)) ++at;
    const std::size_t size = at < line.size() ? joins(at) : 0;
    if (size == 0 || !IsDigitAt(line, at + size)) break;
    at += size;
  }
  if (at + 1 >= line.size() || (line[at] != 'e' && line[at] != 'E')) return at;
  const std::size_t digits = at + (line[at + 1] == '+' || line[at + 1] == '-' ? 2 : 1);
  return IsDigitAt(line, digits) ? std::min(line.find_first_not_of(kDigits, digits), line.size())
                                 : at;
}

// The whole number that holds the first captured digit. A pattern that names a comma has its own
// use for those outside the group.
Span WholeNumber(const CapturedFigure& captured, std::size_t digit, bool may_add_commas) {
  const std::string_view line = captured.line;
  const auto joins = [&](std::size_t at) -> std::size_t {
    const bool is_captured = at >= captured.begin && at < captured.end;
    if (line[at] == '.' || (line[at] == ',' && (is_captured || may_add_commas))) return 1;
    for (const std::string_view gap : {"'", "_", " ", "\u00a0", "\u202f"}) {
      const std::size_t next = at + gap.size();
      if ((is_captured || gap == "'") && line.substr(at).starts_with(gap) &&
          std::min(line.find_first_not_of(kDigits, next), line.size()) == next + 3)
        return gap.size();
    }
    return 0;
  };
  Span span;
  while (span.end <= digit) {
    span.begin = line.find_first_of(kDigits, span.end);
    span.end = EndOfNumber(line, span.begin, joins);
  }
  const bool starts_with_point = span.begin > captured.begin && line[span.begin - 1] == '.';
  return {span.begin - (starts_with_point ? 1 : 0), span.end};
}

struct Number {
  double value = 0;
  bool has_two_meanings = false;
};

bool IsGrouped(const std::string& whole, char separator) {
  const std::vector<std::string> groups = Split(whole, separator);
  return groups.size() > 1 && groups.front().size() <= 3 && !whole.starts_with('0') &&
         std::all_of(groups.begin() + 1, groups.end(),
                     [](const std::string& group) { return group.size() == 3; });
}

std::optional<Number> ReadNumber(std::string text) {
  std::erase_if(text, [](char c) {
    return std::string_view("0123456789.,eE+-").find(c) == std::string_view::npos;
  });
  const std::size_t exponent = std::min(text.find_first_of("eE"), text.size());
  std::string whole = text.substr(0, exponent);
  std::string fraction;
  Number number;
  if (const std::size_t last = whole.find_last_of(".,"); last != std::string::npos) {
    const char mark = whole[last];
    const bool is_alone = whole.find_first_of(".,") == last;
    const bool groups = is_alone ? mark == ',' && IsGrouped(whole, mark) : whole.find(mark) != last;
    number.has_two_meanings = is_alone && groups;
    if (!groups) {
      fraction = "." + whole.substr(last + 1);
      whole.resize(last);
    }
    const char separator = groups == (mark == ',') ? ',' : '.';
    if (whole.find_first_of(".,") != std::string::npos && !IsGrouped(whole, separator))
      return std::nullopt;
    std::erase(whole, separator);
  }
  const std::optional<double> value = ParseNumber("0" + whole + fraction + text.substr(exponent));
  if (!value) return std::nullopt;
  number.value = *value;
  return number;
}

// "1m30.5s", "2 min 3 s" or "1:30.5", whose first number is at `span`. Nothing for any other.
std::optional<double> SecondsInParts(const CapturedFigure& captured, Span span) {
  const std::string_view line = captured.line;
  const auto value_at = [&](Span part) {
    return ParseNumber(line.substr(part.begin, part.end - part.begin)).value_or(0);
  };
  const auto next_number = [&](std::size_t at) {
    return Span{at, EndOfNumber(line, at, [&](std::size_t gap) { return line[gap] == '.'; })};
  };
  double seconds = 0;
  int parts = 0;
  for (; span.end < captured.end && line[span.end] == ':' && IsDigitAt(line, span.end + 1);
       ++parts) {
    seconds = 60 * (seconds + value_at(span));
    span = next_number(span.end + 1);
  }
  if (parts > 0) return seconds + value_at(span);
  for (double larger = INFINITY;; ++parts) {
    const std::size_t word = std::min(line.find_first_not_of(' ', span.end), line.size());
    const std::size_t end = std::min(line.find_first_not_of("hmins", word), line.size());
    const std::string_view name = line.substr(word, end - word);
    const double unit = name == "m" ? 60 : SecondsIn(name).value_or(0);
    if (unit < 1 || unit >= larger) break;
    seconds += unit * value_at(span);
    larger = unit;
    const std::size_t next = end + (line.substr(end).starts_with(' ') ? 1 : 0);
    span = next_number(next);
    if (!IsDigitAt(line, next)) return parts > 0 ? std::optional(seconds) : std::nullopt;
  }
  return parts > 1 ? std::optional(seconds) : std::nullopt;
}

}  // namespace

RunFigure ReadPrintedFigure(const CapturedFigure& captured) {
  const std::string_view line = captured.line;
  const std::string_view text = Trim(line.substr(captured.begin, captured.end - captured.begin));
  const std::size_t digit = line.find_first_of(kDigits, captured.begin);
  const auto number_at = [&](Span span) {
    return ReadNumber(std::string(line.substr(span.begin, span.end - span.begin)));
  };
  Span span;
  std::optional<Number> number;
  if (digit < captured.end && !text.starts_with('-')) {
    const bool may_add_commas = captured.pattern.find(',') == std::string_view::npos;
    number = number_at(span = WholeNumber(captured, digit, may_add_commas));
    if (!number) number = number_at(span = WholeNumber(captured, digit, false));
  }
  PrintedUnit unit;
  if (number) {
    const std::optional<double> seconds = SecondsInParts(captured, span);
    if (seconds) number->value = *seconds;
    unit = UnitAfter(seconds ? "s" : line.substr(span.end));
    if (unit.dimension.empty() && unit.scale == 1) unit = UnitBefore(line.substr(0, span.begin));
  }
  if (!number || number->value <= 0) {
    return {.error = fmt::format("printed the {} \"{:.40}\", which is not a number above zero",
                                 captured.is_rate ? "rate" : "cost", Printable(text))};
  }

  const bool is_rate = unit.is_rate.value_or(captured.is_rate);
  // A rate whose unit the pattern spells out is stored as it is printed.
  if (is_rate && captured.is_rate && captured.pattern.find('|') == std::string_view::npos &&
      !unit.text.empty() && captured.pattern.find(unit.text) != std::string_view::npos) {
    unit.scale = 1;
    unit.name = unit.text;
  }
  const double value = number->value * unit.scale;
  RunFigure figure{is_rate ? 1 / value : value, &kRateMetric, unit.name, unit.dimension};
  if (!is_rate) figure.metric = unit.is_rate ? &kTimeMetric : &kCostMetric;
  figure.is_converted = unit.scale != 1 || is_rate != captured.is_rate;
  if (number->has_two_meanings) {
    figure.doubt = fmt::format(
        "The figure \"{}\" has two meanings, and is read as {}. If its comma is a decimal mark, "
        "run the command with LC_ALL=C.",
        line.substr(span.begin, span.end - span.begin), number->value);
  }
  return figure;
}

}  // namespace peakgate

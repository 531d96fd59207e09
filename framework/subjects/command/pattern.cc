#include "subjects/command/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include "core/system/encoding.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "subjects/command/printed_figure.h"
#include "subjects/google_benchmark/benchmark_file.h"

namespace peakgate {
namespace {

constexpr std::size_t kMostLineBytes = 4096;
constexpr std::size_t kMostRows = 10000;
constexpr Seconds kLongestSearch{10};

// Without what a terminal takes for colours and moves.
std::string WithoutEscapes(std::string_view line) {
  std::string plain;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (!line.substr(at).starts_with("\x1b[")) {
      plain += line[at];
      continue;
    }
    at = std::min(line.find_first_not_of("0123456789;:?", at + 2), line.size());
  }
  return plain;
}

class Pattern final : public FigureSource {
 public:
  Pattern(std::string text, const std::string& key, const std::string& setting)
      : text_(std::move(text)), key_(key) {
    const std::string name = fmt::format("{} \"{}\"", setting, Printable(text_));
    int error = 0;
    PCRE2_SIZE offset = 0;
    code_.reset(
        ::pcre2_compile(Bytes(text_), text_.size(), PCRE2_ALT_BSUX, &error, &offset, nullptr));
    if (!code_) {
      std::array<char, 256> message{};
      ::pcre2_get_error_message(error, reinterpret_cast<PCRE2_UCHAR*>(message.data()),
                                message.size());
      throw Error("{} is not a valid regular expression: {}, at byte {}", name, message.data(),
                  offset);
    }
    std::uint32_t groups = 0;
    ::pcre2_pattern_info(code_.get(), PCRE2_INFO_CAPTURECOUNT, &groups);
    if (HasRows() &&
        (GroupNamed("name") < 0 || (GroupNamed("cost") < 0 && GroupNamed("rate") < 0))) {
      throw Error(R"({} needs the groups name, and cost or rate, as in "{}")", name,
                  R"(^(?<name>\S+) +(?<cost>[0-9.]+ ms))");
    }
    if (groups == 0) {
      throw Error("{} has no group; put the number in parentheses, as in \"{}\"", name,
                  key == "rate" ? "items/s: ([0-9.]+)" : "([0-9.]+) ms");
    }
    match_.reset(::pcre2_match_data_create_from_pattern(code_.get(), nullptr));
    ::pcre2_set_match_limit(limits_.get(), 1'000'000);
    ::pcre2_set_heap_limit(limits_.get(), 16 << 10);
  }

  bool HasRows() const override { return key_ == "rows"; }
  std::string Work() const override {
    return HasRows() ? "" : (key_ == "rate" ? "RATE " : "COST ") + text_;
  }

  // A progress line is of the row that is under way.
  std::optional<std::size_t> RowUnderWay(std::string_view output) const override {
    return FigureSource::RowUnderWay(output.substr(0, output.rfind('\n') + 1));
  }

  RunFigures Read(std::string_view output) const override {
    RunFigures figures = HasRows() ? ReadRows(output) : ReadLast(output);
    if (figures.empty())
      throw Error("printed no {}: no line matches \"{}\"", key_, Printable(text_));
    return figures;
  }

 private:
  static PCRE2_SPTR Bytes(std::string_view text) {
    return reinterpret_cast<PCRE2_SPTR>(text.data());
  }

  int GroupNamed(const char* name) const {
    return ::pcre2_substring_number_from_name(code_.get(), Bytes(name));
  }

  // Of the last match. Nothing for a group that took no part in it.
  std::optional<std::pair<std::size_t, std::size_t>> Span(int group) const {
    const PCRE2_SIZE* spans = ::pcre2_get_ovector_pointer(match_.get());
    if (group < 0 || spans[std::ptrdiff_t{2} * group] == PCRE2_UNSET) return std::nullopt;
    return std::pair(spans[std::ptrdiff_t{2} * group], spans[std::ptrdiff_t{2} * group + 1]);
  }

  // Where backtracking would take too long, the other matcher tells whether there is a match at
  // all.
  bool Matches(std::string_view line, std::size_t start) const {
    const int found = ::pcre2_match(code_.get(), Bytes(line), line.size(), start, PCRE2_NOTEMPTY,
                                    match_.get(), limits_.get());
    if (found >= PCRE2_ERROR_NOMATCH) return found >= 0;
    std::array<int, 4096> workspace{};
    if (::pcre2_dfa_match(code_.get(), Bytes(line), line.size(), start, PCRE2_DFA_SHORTEST,
                          match_.get(), nullptr, workspace.data(),
                          workspace.size()) == PCRE2_ERROR_NOMATCH)
      return false;
    throw Error("printed a line on which \"{}\" backtracks without end; simplify its repeats",
                Printable(text_));
  }

  // Calls `take` for each match in the line.
  template <typename Take>
  void Search(std::string_view line, const Stopwatch& stopwatch, const Take& take) const {
    if (line.empty()) return;
    line = line.substr(line.size() - std::min(line.size(), kMostLineBytes));
    std::string plain;
    if (line.find('\x1b') != std::string_view::npos) line = plain = WithoutEscapes(line);
    // A table may pad its last column.
    if (line.ends_with(' ') && !Matches(line, 0))
      line = line.substr(0, line.find_last_not_of(' ') + 1);
    for (std::size_t start = 0; start < line.size() && Matches(line, start);) {
      take(line);
      start = std::max(Span(0).value().second, start + 1);
    }
    if (stopwatch.Elapsed() > kLongestSearch) {
      throw Error("printed more than \"{}\" can search in {}", Printable(text_),
                  FormatSeconds(kLongestSearch.count()));
    }
  }

  RunFigure FigureIn(std::string_view line, int group, bool is_rate) const {
    const auto [begin, end] = Span(group).value_or(std::pair<std::size_t, std::size_t>());
    return ReadPrintedFigure({line, begin, end, is_rate, text_});
  }

  RunFigures ReadLast(std::string_view output) const {
    const Stopwatch stopwatch(RealClock());
    RunFigures figures;
    const int group = std::max(GroupNamed(key_.c_str()), 1);
    while (!output.empty() && figures.empty()) {
      const std::size_t start = output.find_last_of("\r\n") + 1;
      Search(output.substr(start), stopwatch,
             [&](std::string_view line) { figures[""] = FigureIn(line, group, key_ == "rate"); });
      output = output.substr(0, start == 0 ? 0 : start - 1);
    }
    if (!figures.empty() && !figures[""].error.empty()) throw Error("{}", figures[""].error);
    return figures;
  }

  RunFigures ReadRows(std::string_view output) const {
    const Stopwatch stopwatch(RealClock());
    RunFigures figures;
    std::map<std::string, int> uses;
    std::set<std::string> in_line;  // a progress line is written over, after a carriage return
    while (!output.empty()) {
      const std::size_t end = std::min(output.find_first_of("\r\n"), output.size());
      Search(output.substr(0, end), stopwatch, [&](std::string_view line) {
        const auto [begin, stop] = Span(GroupNamed("name")).value_or(Span(0).value());
        const std::string name = Printable(RepairUtf8(Trim(line.substr(begin, stop - begin))));
        if (name.empty()) return;
        if (in_line.insert(name).second) ++uses[name];
        const bool is_rate = Span(GroupNamed("rate")).has_value();
        RunFigure& figure = figures[gbench::NumberedName(name, uses[name])];
        figure = FigureIn(line, GroupNamed(is_rate ? "rate" : "cost"), is_rate);
        figure.place = figures.size() - 1;
      });
      if (figures.size() > kMostRows)
        throw Error("printed more than the limit of {} rows", kMostRows);
      if (output.substr(end).starts_with('\n')) in_line.clear();
      output.remove_prefix(std::min(end + 1, output.size()));
    }
    return figures;
  }

  std::string text_;
  std::string key_;  // "rate", "cost" or "rows"
  std::unique_ptr<pcre2_code, void (*)(pcre2_code*)> code_{nullptr, ::pcre2_code_free};
  std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> match_{nullptr,
                                                                        ::pcre2_match_data_free};
  std::unique_ptr<pcre2_match_context, void (*)(pcre2_match_context*)> limits_{
      ::pcre2_match_context_create(nullptr), ::pcre2_match_context_free};
};

}  // namespace

std::unique_ptr<FigureSource> PatternOf(const Suite& suite) {
  for (const auto& [text, key, keyword] :
       {std::tuple(&suite.rate, "rate", "RATE"), std::tuple(&suite.cost, "cost", "COST"),
        std::tuple(&suite.rows, "rows", "ROWS")}) {
    if (text->empty()) continue;
    std::string setting = HasProject(suite) ? keyword : fmt::format("--{}", key);
    if (IsListed(suite)) setting = fmt::format("peakgate.json: the {} of {}", key, suite.name);
    return std::make_unique<Pattern>(*text, key, setting);
  }
  return nullptr;
}

}  // namespace peakgate

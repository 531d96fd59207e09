#include "subjects/harness_files/nanobench_text.h"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <utility>

#include "core/system/encoding.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "subjects/harness_files/figures.h"

namespace peakgate::harness_files {
namespace {

using Cells = std::vector<std::string>;

// nanobench's error is a median absolute deviation. Neither format says of how many epochs.
Statistics StatisticsOfEpochs(double seconds, std::optional<double> error) {
  constexpr double kDeviationsInError = 1.4826;
  constexpr int kDefaultEpochs = 11;
  if (!error) return {.seconds = seconds};
  return {seconds, kDeviationsInError * *error * seconds, kDefaultEpochs};
}

// Calls `visit(line, number)` for each line, trimmed.
template <typename Visit>
void ForEachLine(std::string_view text, Visit visit) {
  for (int number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find('\n'), text.size() - 1) + 1;
    visit(Trim(text.substr(0, end)), number);
    text.remove_prefix(end);
  }
}

// From the first bar, since a log's time stamp or the program's output may come before it.
Cells CellsOf(std::string_view line) {
  Cells cells;
  for (std::size_t at = line.find('|'); at < line.size();) {
    const std::size_t next = line.find('|', at + 1);
    cells.emplace_back(Trim(line.substr(at + 1, next - at - 1)));
    at = next;
  }
  return cells;
}

// Any column can be hidden.
struct TableHeader {
  std::string title;
  std::size_t columns = 0;
  std::optional<std::size_t> time;
  std::optional<std::size_t> rate;
  std::optional<std::size_t> error;
  double unit_seconds = 0;  // of the time column
};

std::optional<double> SecondsOfColumn(const std::string& heading) {
  static const std::map<std::string, double> kTimeUnits = {
      {"ps", 1e-12}, {"ns", 1e-9}, {"us", 1e-6}, {"\u00b5s", 1e-6}, {"\u03bcs", 1e-6},
      {"ms", 1e-3},  {"s", 1},     {"sec", 1},   {"min", 60}};
  const std::size_t slash = heading.find('/');
  const auto unit = kTimeUnits.find(heading.substr(0, slash));
  if (slash == std::string::npos || unit == kTimeUnits.end()) return std::nullopt;
  return unit->second;
}

// The title may hold bars, so the columns are counted on the rule below it.
std::optional<TableHeader> TableHeaderOf(std::string_view line, std::string_view rule) {
  if (!MatchesPattern(rule, "*|-*-:|:-*")) return std::nullopt;
  const Cells cells = CellsOf(line);
  TableHeader header{.columns = CellsOf(rule.substr(0, rule.rfind("|:-"))).size()};
  if (cells.size() <= header.columns) return std::nullopt;
  std::size_t bar = line.find('|');
  for (std::size_t i = 0; i < header.columns; ++i) {
    bar = line.find('|', bar + 1);
    if (const auto seconds = SecondsOfColumn(cells[i]); seconds && !header.time) {
      header.time = i;
      header.unit_seconds = *seconds;
    } else if (!header.rate && cells[i].ends_with("/s")) {
      header.rate = i;
    } else if (cells[i] == "err%") {
      header.error = i;
    }
  }
  header.title = Trim(line.substr(bar + 1));
  return header.time || (header.rate && header.error) ? std::optional(header) : std::nullopt;
}

// "| 12.50 | 80,000,000.00 | 0.3% | 0.01 | :wavy_dash: `name` (Unstable with ...)"
struct TableRow {
  Cells cells;
  std::string name;
  std::optional<std::string> error;
};

std::optional<TableRow> TableRowOf(std::string_view line) {
  const std::size_t failure = line.find("| :boom: `");
  const std::size_t bar = std::min({line.find("| `"), line.find("| :wavy_dash: `"), failure});
  if (bar == std::string_view::npos) return std::nullopt;
  const std::size_t open = line.find('`', bar);
  const std::size_t close = line.rfind('`', line.rfind("` (Unstable with ~"));
  const std::string_view after = Trim(line.substr(close + 1));
  if (close == open || !(after.empty() || after.starts_with('('))) return std::nullopt;
  TableRow row{.cells = CellsOf(line.substr(0, bar)),
               .name = ReplaceAll(std::string(line.substr(open + 1, close - open - 1)), "``", "`")};
  if (bar == failure) row.error = after.size() < 2 ? after : after.substr(1, after.size() - 2);
  return row;
}

// In version 4.3, a row may have a column that its header lacks, or the other way round. The error
// is the first percentage that follows two figures.
std::ptrdiff_t ShiftOfRow(const TableHeader& header, const Cells& cells) {
  if (cells.size() == header.columns || !header.error) return 0;
  for (std::size_t i = 2; i < cells.size(); ++i) {
    if (cells[i].ends_with('%') && ParseFigure(cells[i - 1]) && ParseFigure(cells[i - 2])) {
      return static_cast<std::ptrdiff_t>(i - *header.error);
    }
  }
  return 0;
}

Statistics StatisticsOfRow(const TableHeader& header, const Cells& cells,
                           const std::string& place) {
  const std::ptrdiff_t shift = ShiftOfRow(header, cells);
  const auto cell = [&](std::size_t column) {
    if (column + shift < cells.size()) return cells[column + shift];
    throw Error("{}: the row has fewer columns than its table", place);
  };
  const double time = header.time ? RequireFigure(cell(*header.time), place + ": the time") : 0;
  const double rate = header.rate ? RequireFigure(cell(*header.rate), place + ": the rate") : 0;
  if (!header.time && rate == 0) {
    throw Error("{}: the rate reads 0, and no column is in ns, us, ms or s", place);
  }
  // Both have two decimals, so the larger is the more exact.
  const double seconds = rate > time ? 1 / rate : time * header.unit_seconds;
  const std::optional<double> percent =
      header.error ? ParseFigure(ReplaceAll(cell(*header.error), "%", "")) : std::nullopt;
  return StatisticsOfEpochs(seconds, percent ? std::optional(*percent / 100) : std::nullopt);
}

// nanobench does not escape a quote, so only one before the separator ends a field.
Cells FieldsOf(std::string_view line, char separator) {
  Cells fields;
  for (std::size_t at = 0; at <= line.size();) {
    const bool is_quoted = line.substr(at).starts_with('"');
    const std::size_t quote = is_quoted ? line.find(std::string{'"', separator}, at + 1) : at;
    const std::size_t end = std::min(line.find(separator, quote), line.size());
    const std::string field(Trim(line.substr(at, end - at)));
    fields.push_back(MatchesPattern(field, "\"*\"") ? field.substr(1, field.size() - 2) : field);
    at = end + 1;
  }
  return fields;
}

struct CsvHeader {
  char separator = ';';
  Cells names;

  const std::string& At(const Cells& fields, const char* name) const {
    return fields.at(std::find(names.begin(), names.end(), name) - names.begin());
  }
};

std::optional<CsvHeader> CsvHeaderOf(std::string_view line) {
  if (line.find("error %") == std::string_view::npos) return std::nullopt;
  for (const char separator : {';', ',', '\t'}) {
    const Cells names = FieldsOf(line, separator);
    const auto needed = {"title", "name", "batch", "elapsed", "error %"};
    if (std::all_of(needed.begin(), needed.end(), [&](const char* name) {
          return std::find(names.begin(), names.end(), name) != names.end();
        })) {
      return CsvHeader{separator, names};
    }
  }
  return std::nullopt;
}

gbench::Benchmark BenchmarkOfFields(const CsvHeader& header, const Cells& fields,
                                    const std::string& place) {
  const double elapsed = RequireFigure(header.At(fields, "elapsed"), place + ": the time");
  const double batch = RequireFigure(header.At(fields, "batch"), place + ": the batch");
  if (batch == 0) throw Error("{}: the batch is 0, so there is no time for one unit", place);
  std::optional<double> error = ParseFigure(header.At(fields, "error %"));  // a fraction, in fact
  if (error == 0.0) error.reset();                                          // there was one epoch
  return FromStatistics(NanobenchName(header.At(fields, "title"), header.At(fields, "name")),
                        StatisticsOfEpochs(elapsed / batch, error));
}

}  // namespace

std::string NanobenchName(std::string_view title, std::string_view name) {
  title = Trim(title);  // the table does not keep its blanks
  return RepairUtf8(title.empty() || title == "benchmark" ? std::string(name)
                                                          : fmt::format("{}/{}", title, name));
}

bool HasNanobenchHeader(std::string_view text) {
  bool found = false;
  std::string_view previous;
  ForEachLine(text, [&](std::string_view line, int /*number*/) {
    found = found || TableHeaderOf(previous, line) || CsvHeaderOf(line);
    previous = line;
  });
  return found;
}

std::vector<gbench::Benchmark> ReadNanobenchTables(std::string_view text, const std::string& name) {
  std::vector<gbench::Benchmark> benchmarks;
  std::optional<TableHeader> header;
  std::string_view previous;
  const std::string_view unended = Trim(text.substr(text.rfind('\n') + 1));
  ForEachLine(text, [&](std::string_view line, int number) {
    // A header is not printed again after other output, so it holds until the next.
    if (auto next = TableHeaderOf(std::exchange(previous, line), line)) {
      header = std::move(next);
      return;
    }
    if (!header) return;
    const std::optional<TableRow> row = TableRowOf(line);
    if (!row && line.data() == unended.data() && line.starts_with('|')) {
      throw Error("{}:{}: is cut off in a row: the program crashed or was stopped; run it again",
                  name, number);
    }
    if (!row && MatchesPattern(line, "|*`*`*") && !line.ends_with('|') &&
        CellsOf(line).size() > header->columns) {
      throw Error("{}:{}: the row does not end in a benchmark's name", name, number);
    }
    if (!row) return;
    const std::string title = NanobenchName(header->title, row->name);
    benchmarks.push_back(
        row->error ? gbench::Benchmark{.name = title, .error = row->error}
                   : FromStatistics(title, StatisticsOfRow(*header, row->cells,
                                                           fmt::format("{}:{}", name, number))));
  });
  return benchmarks;
}

std::vector<gbench::Benchmark> ReadNanobenchCsv(std::string_view text, const std::string& name) {
  std::vector<gbench::Benchmark> benchmarks;
  std::optional<CsvHeader> header;
  ForEachLine(text, [&](std::string_view line, int number) {
    if (auto next = CsvHeaderOf(line)) {
      header = std::move(next);
      return;
    }
    if (!header) return;
    const Cells fields = FieldsOf(line, header->separator);
    if (std::all_of(fields.begin(), fields.end(), std::mem_fn(&std::string::empty))) return;
    if (fields.size() == header->names.size()) {
      benchmarks.push_back(BenchmarkOfFields(*header, fields, fmt::format("{}:{}", name, number)));
    } else if (fields.size() > 3 || (fields.size() > 1 && line.starts_with('"'))) {
      throw Error("{}:{}: the row has {} fields, but its header has {}; is the file cut off?", name,
                  number, fields.size(), header->names.size());
    }
  });
  return benchmarks;
}

}  // namespace peakgate::harness_files

#include "store/trend/note.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "core/system/error.h"
#include "core/system/text.h"

namespace peakgate {
namespace {

constexpr std::string_view kNoteMark = "peakgate-run ";
constexpr double kUnitsInOne = 10000;
// Far beyond any ratio, and far below what a float holds.
constexpr int kMostUnits = 500000;

int UnitsOf(double logarithm) {
  return static_cast<int>(
      std::lround(std::clamp<double>(logarithm * kUnitsInOne, -kMostUnits, kMostUnits)));
}

// Takes what stands before the separator off the text.
std::optional<int> TakeUnits(std::string_view& text) {
  int units = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), units);
  if (error != std::errc() || units < -kMostUnits || units > kMostUnits) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.begin()));
  return units;
}

std::vector<NotedRatio> ParseRatios(std::string_view text, std::size_t count) {
  std::vector<NotedRatio> ratios;
  ratios.reserve(count);
  while (!text.empty()) {
    const std::optional<int> ratio = TakeUnits(text);
    const char sign = text.empty() ? ' ' : text.front();
    if (!text.empty()) text.remove_prefix(1);
    const std::optional<int> margin = TakeUnits(text);
    std::optional<int> of_code = 0;
    if (text.starts_with('/')) {
      text.remove_prefix(1);
      of_code = TakeUnits(text);
    }
    if (!ratio || !margin || !of_code || *margin < 0 || (sign != '~' && sign != '!') ||
        !text.starts_with(';'))
      throw Error("is damaged: its ratio number {} cannot be read", ratios.size() + 1);
    text.remove_prefix(1);
    ratios.push_back({static_cast<float>(*ratio / kUnitsInOne),
                      static_cast<float>(*margin / kUnitsInOne), sign == '!',
                      static_cast<float>(*of_code / kUnitsInOne)});
  }
  if (ratios.size() != count) {
    throw Error("is damaged: it has {} for {}", FormatCount(std::ssize(ratios), "ratio"),
                FormatCount(static_cast<std::int64_t>(count), "workload"));
  }
  return ratios;
}

double ListedNumber(std::string_view text, double least) {
  const std::optional<double> number = ParseNumber(text);
  if (number >= least && number < 1e30) return *number;
  throw Error("\"{}\" stands in place of a number", Printable(text.substr(0, 40)));
}

NotedWorkload ParseWorkload(std::string_view baseline, std::string_view line) {
  constexpr double kLeastRatio = 1e-30;
  NotedWorkload workload;
  if (TakeField(baseline) != "baseline" || TakeField(line) != "workload")
    throw Error("a line is no baseline, and no workload of one");
  workload.suite = TakeField(baseline);
  workload.baseline = TakeField(baseline);
  workload.stand_in = TakeField(baseline);
  workload.reason = baseline;
  workload.key = TakeField(line);
  workload.metric = TakeField(line);
  workload.tolerance = ListedNumber(TakeField(line), 0);
  workload.base = TakeField(line);
  if (const std::string_view ratio = TakeField(line); !ratio.empty())
    workload.recorded_ratio = ListedNumber(ratio, kLeastRatio);
  while (!line.empty()) {
    const std::string commit(TakeField(line));
    const double ratio = ListedNumber(TakeField(line), kLeastRatio);
    if (commit.starts_with('='))
      workload.measured = {commit.substr(1), ratio};
    else
      workload.earlier_changes.push_back({commit, ratio});
  }
  return workload;
}

}  // namespace

std::string FormatWorkloadList(const NotedRun& run) {
  std::string list;
  std::string last_baseline;
  for (const NotedWorkload* workload : run.workloads) {
    const std::string baseline =
        fmt::format("baseline\t{}\t{}\t{}\t{}\n", Printable(workload->suite),
                    Printable(workload->baseline), workload->stand_in, Printable(workload->reason));
    if (baseline != last_baseline) list += baseline;
    last_baseline = baseline;
    list += fmt::format(
        "workload\t{}\t{}\t{:.4g}\t{}\t{}", Printable(workload->key), Printable(workload->metric),
        workload->tolerance, workload->base,
        workload->recorded_ratio ? fmt::format("{:.5g}", *workload->recorded_ratio) : "");
    for (const AcceptedChange& change : workload->earlier_changes)
      list += fmt::format("\t{}\t{:.5g}", ShortCommit(change.commit), change.ratio);
    if (const auto& measured = workload->measured)
      list += fmt::format("\t={}\t{:.5g}", Printable(measured->commit), measured->ratio);
    list += '\n';
  }
  return list;
}

std::string FormatNoteLine(const NotedRun& run, const std::string& list_id) {
  std::string line =
      fmt::format("{}{}\t{}\t{}\t{}\t{}\t{}\t", kNoteMark, kNoteFormat, Printable(run.time),
                  run.tree, Printable(run.hardware), Printable(run.job), list_id);
  for (const NotedRatio& ratio : run.ratios) {
    // A margin of zero would say that nothing was measured.
    const int margin = ratio.margin > 0 ? std::max(UnitsOf(ratio.margin), 1) : 0;
    line += fmt::format("{}{}{}", UnitsOf(ratio.ratio), ratio.is_change ? '!' : '~', margin);
    line += ratio.of_code == 0 ? ";" : fmt::format("/{};", UnitsOf(ratio.of_code));
  }
  return line + "\n";
}

NotedRun NoteParser::Parse(std::string_view line) {
  std::string_view format = TakeField(line);
  const bool has_mark = format.starts_with(kNoteMark);
  if (has_mark) format.remove_prefix(kNoteMark.size());
  const std::optional<int> number = TakeUnits(format);
  if (!has_mark || number < 1)
    throw Error("is damaged: a line does not start with \"{}{}\"", kNoteMark, kNoteFormat);
  if (number > kNoteFormat) {
    throw Error("has format {}, and this peakgate reads up to format {}; upgrade peakgate", *number,
                kNoteFormat);
  }
  NotedRun run;
  run.time = TakeField(line);
  run.tree = TakeField(line);
  run.hardware = TakeField(line);
  run.job = TakeField(line);
  run.workloads = ListNamed(std::string(TakeField(line)));
  run.ratios = ParseRatios(line, run.workloads.size());
  return run;
}

const std::vector<const NotedWorkload*>& NoteParser::ListNamed(const std::string& id) {
  if (const auto known = lists_.find(id); known != lists_.end()) return known->second;
  if (!IsCommitId(id)) throw Error("is damaged: it names no list of workloads");
  std::vector<const NotedWorkload*> list;
  try {
    const std::string whole = read_(id);
    std::string_view baseline;
    auto* of_baseline = &known_[""];
    for (std::string_view text = whole; !text.empty();) {
      const std::string_view line = TakeField(text, '\n');
      if (line.starts_with("baseline\t")) {
        baseline = line;
        of_baseline = &known_[std::string(line)];
        continue;
      }
      const NotedWorkload*& workload = (*of_baseline)[std::string(line)];
      if (workload == nullptr) workload = &workloads_.emplace_back(ParseWorkload(baseline, line));
      list.push_back(workload);
    }
  } catch (const Error& error) {
    throw Error("is damaged: its list of workloads, {:.10}, cannot be read: {}", id, error.what());
  }
  return lists_[id] = std::move(list);
}

}  // namespace peakgate

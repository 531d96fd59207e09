#include "subjects/google_benchmark/peak_checks.h"

#include <algorithm>

#include "core/settings/spelling.h"
#include "core/settings/values.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "machine/cpu/levels.h"

namespace peakgate::gbench {
namespace {

bool IsPeakKind(const std::string& word) {
  return MatchesFilter(word, "PEAK_FLOPS:PEAK_BANDWIDTH:ROOFLINE");
}

void ApplyPeakOption(const std::string& word, PeakCheck& check) {
  const bool computes = check.kind != "PEAK_BANDWIDTH";
  for (const Precision precision :
       {Precision::kFp32, Precision::kFp64, Precision::kBf16, Precision::kInt8}) {
    if (computes && word == NameOf(precision)) {
      check.precision = precision;
      return;
    }
  }
  for (const Level level : {Level::kL1, Level::kL2, Level::kL3, Level::kMemory}) {
    if (check.kind != "PEAK_FLOPS" && word == NameOf(level)) {
      check.level = level;
      return;
    }
  }
  if (!computes || !word.starts_with("counter=")) {
    throw Error(
        "{} \"{}\": \"{}\" is not one of its options. FLOP/s take fp32, fp64 and counter=NAME; "
        "bytes take L1, L2, L3 and memory. Repeat {} for another pattern",
        check.kind, check.tests, word, check.kind);
  }
  check.counter = word.substr(word.find('=') + 1);
}

double CountOfRate(const Benchmark& benchmark, const std::string& counter) {
  const std::vector<Repetition> rows = RowsOf(benchmark);
  const double work = WorkPerIteration(benchmark, rows.front(), counter).value_or(0);
  if (work <= 0) throw Error("Its counter {} is missing, or not above zero.", counter);
  // The file does not say which counters are rates, but a rate follows the time.
  const auto is_fixed = [&](const Repetition& row) {
    return row.counters.contains(counter) &&
           row.counters.at(counter) == rows.front().counters.at(counter);
  };
  const auto has_other_time = [&](const Repetition& row) {
    return row.cpu_seconds != rows.front().cpu_seconds &&
           row.real_seconds != rows.front().real_seconds;
  };
  if (std::all_of(rows.begin(), rows.end(), is_fixed) &&
      std::any_of(rows.begin(), rows.end(), has_other_time)) {
    throw Error("Its counter {} is not a rate; make it a Counter(count, {}).", counter,
                "Counter::kIsIterationInvariantRate");
  }
  return work;
}

}  // namespace

std::vector<PeakCheck> ParsePeakChecks(const std::vector<std::string>& words) {
  std::vector<PeakCheck> checks;
  for (std::size_t i = 0; i < words.size();) {
    if (!IsPeakKind(words[i]) || i + 2 >= words.size() || IsPeakKind(words[i + 1]) ||
        IsPeakKind(words[i + 2])) {
      throw Error("{} takes a pattern and a share, as in PEAK_BANDWIDTH \"BM_Copy/*\" 0.5",
                  words[i]);
    }
    PeakCheck check{.kind = words[i], .tests = words[i + 1]};
    check.share = ParseShare(words[i + 2], fmt::format("{} \"{}\"", check.kind, check.tests));
    for (i += 3; i < words.size() && !IsPeakKind(words[i]); ++i) ApplyPeakOption(words[i], check);
    if (check.kind != "PEAK_BANDWIDTH" && !check.precision) {
      throw Error(
          "{} \"{}\": add fp32, fp64, bf16 or int8 after the share, since the peak depends on it",
          check.kind, check.tests);
    }
    checks.push_back(std::move(check));
  }
  return checks;
}

double FlopsOf(const Benchmark& benchmark, const std::string& counter) {
  const Repetition row = RowsOf(benchmark).front();
  std::vector<std::string> names;
  for (const auto& [name, value] : row.counters) {
    const std::string lower = LowerCase(name);
    const bool usual =
        MatchesFilter(lower.substr(MatchesFilter(lower, "gflop*:mflop*") ? 1 : 0),
                      "flop:flops:flop/s:flops/s:flop_per_second:flops_per_second:flop_rate");
    if (counter.empty() ? usual : name == counter) {
      const double scale = lower.starts_with("mflop") ? 1e6 : 1;
      return CountOfRate(benchmark, name) * (lower.starts_with("gflop") ? 1e9 : scale);
    }
    names.push_back(name);
  }
  throw Error("It has no counter {}, but {}. Add one that is a rate, or name it with counter=NAME.",
              counter.empty() ? "FLOPS" : counter, names.empty() ? "none" : Join(names, ", "));
}

double BytesOf(const Benchmark& benchmark) {
  if (!RowsOf(benchmark).front().counters.contains("bytes_per_second")) {
    throw Error("It counts no bytes; call state.SetBytesProcessed(state.iterations() * bytes).");
  }
  return CountOfRate(benchmark, "bytes_per_second");
}

}  // namespace peakgate::gbench

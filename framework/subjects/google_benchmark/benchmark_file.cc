#include "subjects/google_benchmark/benchmark_file.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "core/statistics/summary.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "subjects/google_benchmark/loose_json.h"

namespace peakgate::gbench {
namespace {

std::string TextAt(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

double NumberAt(const Json& object, const char* key, double fallback) {
  const auto found = object.find(key);
  if (found != object.end() && found->is_number()) return found->get<double>();
  return ParseNumber(TextAt(object, key)).value_or(fallback);
}

int CountAt(const Json& object, const char* key, int fallback) {
  return static_cast<int>(std::clamp(NumberAt(object, key, fallback), 0.0, 1e9));
}

bool FlagAt(const Json& object, const char* key) {
  return object.contains(key) && object.at(key) == true;
}

Repetition RepetitionFrom(const Json& row, const std::string& where) {
  static const std::map<std::string, double> kUnits = {
      {"", 1e-9}, {"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}};
  const std::string unit = TextAt(row, "time_unit");
  if (!kUnits.contains(unit)) {
    throw Error("{} has the time_unit \"{:.20}\"; it must be ns, us, ms or s", where,
                Printable(unit));
  }
  Repetition repetition{.real_seconds = NumberAt(row, "real_time", -1) * kUnits.at(unit),
                        .cpu_seconds = NumberAt(row, "cpu_time", -1) * kUnits.at(unit),
                        .iterations = std::max(1.0, NumberAt(row, "iterations", 1))};
  if (repetition.real_seconds < 0 || repetition.cpu_seconds < 0) {
    throw Error("{} needs a real_time and a cpu_time that are finite numbers, zero or more", where);
  }
  for (const auto& [key, value] : row.items()) {
    if (value.is_number() &&
        !MatchesFilter(key, "real_time:cpu_time:iterations:threads:repetitions:*_index")) {
      repetition.counters[key] = value.get<double>();
    }
  }
  return repetition;
}

// The run's name and, for an aggregate, the statistic's. Older files have only the suffix.
std::pair<std::string, std::string> NamesOf(const Json& row) {
  std::string name = TextAt(row, "name");
  std::string aggregate = TextAt(row, "aggregate_name");
  if (TextAt(row, "run_type") != "iteration" && aggregate.empty()) {
    for (const std::string suffix : {"_mean", "_median", "_stddev", "_cv", "_BigO", "_RMS"}) {
      if (!name.ends_with(suffix)) continue;
      aggregate = suffix.substr(1);
      name.resize(name.size() - suffix.size());
      break;
    }
    if (aggregate.empty() && TextAt(row, "run_type") == "aggregate") aggregate = "other";
  }
  return {row.contains("run_name") ? TextAt(row, "run_name") : name, aggregate};
}

void AddRow(const Json& row, const std::string& aggregate, const std::string& where,
            Benchmark& benchmark) {
  benchmark.threads = std::max(1, CountAt(row, "threads", 1));
  if (FlagAt(row, "error_occurred")) {
    benchmark.error = TextAt(row, "error_message");
  } else if (FlagAt(row, "skipped")) {
    benchmark.skip = TextAt(row, "skip_message");
  } else if (aggregate.empty()) {
    benchmark.repetitions.push_back(RepetitionFrom(row, where));
  } else if (aggregate != "stddev" || NumberAt(row, "real_time", -1) >= 0) {
    benchmark.aggregates[aggregate] = RepetitionFrom(row, where);
    benchmark.aggregated = CountAt(row, "repetitions", 0);
    // In an aggregate, `iterations` counts the repetitions.
    if (benchmark.aggregated == 0) benchmark.aggregated = CountAt(row, "iterations", 1);
  }
}

void ReadContext(const Json& context, BenchmarkFile& file) {
  file.host_name = TextAt(context, "host_name");
  file.executable = TextAt(context, "executable");
  file.has_schema_version = context.contains("json_schema_version");
  file.cpus = CountAt(context, "num_cpus", 0);
  std::vector<std::string> caches;
  if (context.contains("caches") && context.at("caches").is_array()) {
    for (const Json& cache : context.at("caches")) {
      caches.push_back(fmt::format("L{} {}", CountAt(cache, "level", 0),
                                   FormatBytes(NumberAt(cache, "size", 0))));
    }
  }
  file.caches = Join(caches, ", ");
}

using Version = std::array<double, 3>;

Version VersionOf(const Benchmark& benchmark) {
  Version version{};
  std::size_t part = 0;
  for (const char c : benchmark.library_version) {  // "v1.9.1-3-gabc"
    if (c >= '0' && c <= '9') {
      version.at(part) = 10 * version.at(part) + (c - '0');
    } else if (c != 'v' && (c != '.' || ++part == version.size())) {
      break;
    }
  }
  return version;
}

bool HasLibrary(const Benchmark& benchmark, const Version& least) {
  return !HasPlausibleVersion(benchmark) || VersionOf(benchmark) >= least;
}

// Threads cannot use more CPU time than the sum of their real times.
bool ShowsAveragedThreads(const Benchmark& benchmark) {
  const Timer timer = TimerOf(benchmark.name);
  const std::vector<Repetition> rows = RowsOf(benchmark);
  return benchmark.threads > 1 && timer != Timer::kManual && !HasCoarseCpuClock(benchmark) &&
         benchmark.name.find("/process_time") == std::string::npos &&
         std::any_of(rows.begin(), rows.end(), [](const Repetition& row) {
           return row.real_seconds < 0.9 * row.cpu_seconds;
         });
}

}  // namespace

const Benchmark* BenchmarkFile::Find(const std::string& name) const {
  const auto found = std::find_if(benchmarks.begin(), benchmarks.end(),
                                  [&](const Benchmark& one) { return one.name == name; });
  return found == benchmarks.end() ? nullptr : &*found;
}

BenchmarkFile ParseBenchmarkFile(std::string_view bytes, const std::string& name) {
  const Json json = ParseLooseJson(bytes, name);
  if (!json.contains("benchmarks") || !json.at("benchmarks").is_array()) {
    throw Error("{}: has no list \"benchmarks\", so it is not from Google Benchmark", name);
  }
  BenchmarkFile file;
  const Json context = json.value("context", Json::object());
  ReadContext(context, file);
  std::map<std::tuple<std::string, int, int>, std::size_t> places;
  std::map<std::string, int> uses;
  for (const Json& row : json.at("benchmarks")) {
    const auto [run_name, aggregate] = NamesOf(row);
    if (run_name.empty()) throw Error("{}: a row of \"benchmarks\" has no name", name);
    if (!aggregate.empty() && !MatchesFilter(aggregate, "mean:median:stddev")) continue;
    const auto [place, is_new] = places.try_emplace(
        {run_name, CountAt(row, "family_index", 0), CountAt(row, "per_family_instance_index", 0)},
        file.benchmarks.size());
    if (is_new) {
      file.benchmarks.push_back({.name = NumberedName(run_name, ++uses[run_name]),
                                 .library_version = TextAt(context, "library_version")});
    }
    AddRow(row, aggregate, fmt::format("{}: {:.200}", name, Printable(run_name)),
           file.benchmarks[place->second]);
  }
  for (Benchmark& benchmark : file.benchmarks) {
    if (!RowsOf(benchmark).empty()) benchmark.skip.reset();  // the repetitions that ran are judged
    if (ShowsAveragedThreads(benchmark)) benchmark.sums_threads = false;
    if (benchmark.Ran() && RowsOf(benchmark).empty()) {
      throw Error("{}: {:.200} has no repetition, mean or median", name, Printable(benchmark.name));
    }
  }
  if (file.benchmarks.empty()) {
    throw Error("{}: is empty (it lists no benchmarks), as when --benchmark_filter matches none",
                name);
  }
  return file;
}

std::string NumberedName(const std::string& name, int use) {
  return use == 1 ? name : fmt::format("{} #{}", name, use);
}

Timer TimerOf(const std::string& name) {
  const auto has = [&](const char* part) {
    return MatchesFilter(name, fmt::format("*/{0}:*/{0}/threads?*:*/{0} #*", part));
  };
  if (has("manual_time")) return Timer::kManual;
  if (has("real_time")) return Timer::kReal;
  return has("process_time") ? Timer::kProcessCpu : Timer::kCpu;
}

const char* NameOf(Timer timer) {
  constexpr std::array kTimerNames = {"CPU time", "process CPU time", "real time", "manual time"};
  return kTimerNames.at(static_cast<std::size_t>(timer));
}

bool HasPlausibleVersion(const Benchmark& benchmark) {
  const Version version = VersionOf(benchmark);
  return benchmark.library_version.empty() ||
         (version >= Version{1, 8, 4} && version < Version{2, 0, 0});
}

bool SumsThreads(const Benchmark& benchmark) {
  return benchmark.sums_threads.value_or(HasLibrary(benchmark, {1, 9, 0}));
}

void AgreeOnLibrary(Benchmark& a, Benchmark& b) {
  for (const auto& [side, other] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    const bool is_refuted = SumsThreads(*other) != HasLibrary(*other, {1, 9, 0});
    const bool is_guess =
        !HasPlausibleVersion(*side) || (is_refuted && !side->library_version.empty());
    if (!is_guess || (side->sums_threads && side->sums_threads != SumsThreads(*other))) continue;
    side->library_version = other->library_version;
    side->sums_threads = SumsThreads(*other);
  }
}

bool HasCoarseCpuClock(const Benchmark& benchmark) {
  constexpr double kWindowsTick = 1.0 / 64;
  const std::vector<Repetition> rows = RowsOf(benchmark);
  const auto is_zero = [](const Repetition& row) {
    return row.cpu_seconds == 0 && row.real_seconds > 0;
  };
  const auto is_few_ticks = [](const Repetition& row) {
    const double ticks = row.cpu_seconds * row.iterations / kWindowsTick;
    return ticks > 0.5 && ticks < 32 && std::abs(ticks - std::round(ticks)) < 1e-6 &&
           std::abs(row.real_seconds * row.iterations / kWindowsTick - ticks) < 2;
  };
  return std::any_of(rows.begin(), rows.end(), is_zero) ||
         (!rows.empty() && std::all_of(rows.begin(), rows.end(), is_few_ticks));
}

double SecondsOf(const Benchmark& benchmark, const Repetition& row, Timer timer) {
  if (timer == Timer::kCpu) return row.cpu_seconds;
  const double seconds = timer == Timer::kProcessCpu ? row.cpu_seconds : row.real_seconds;
  return SumsThreads(benchmark) ? seconds / benchmark.threads : seconds;
}

std::vector<Repetition> RowsOf(const Benchmark& benchmark) {
  if (!benchmark.repetitions.empty()) return benchmark.repetitions;
  for (const char* centre : {"median", "mean"}) {
    if (benchmark.aggregates.contains(centre)) return {benchmark.aggregates.at(centre)};
  }
  return {};
}

TimeSummary Summarize(const Benchmark& benchmark) {
  return Summarize(benchmark,
                   HasCoarseCpuClock(benchmark) ? Timer::kReal : TimerOf(benchmark.name));
}

TimeSummary Summarize(const Benchmark& benchmark, Timer timer) {
  std::vector<double> logs;
  for (const Repetition& row : RowsOf(benchmark)) {
    logs.push_back(std::log(std::max(SecondsOf(benchmark, row, timer), 1e-18)));
  }
  // From the quartiles where there are enough, so that one disturbed repetition hides nothing.
  TimeSummary summary{.seconds = std::exp(Median(logs)),
                      .spread = logs.size() < 5
                                    ? StandardDeviation(logs)
                                    : (Quantile(logs, 0.75) - Quantile(logs, 0.25)) / 1.349,
                      .repetitions = static_cast<int>(logs.size())};
  if (!benchmark.repetitions.empty()) {
    summary.range = std::exp(Quantile(logs, 1) - Quantile(logs, 0));
  } else if (benchmark.aggregates.contains("stddev")) {
    summary.spread = std::min(
        1.0, SecondsOf(benchmark, benchmark.aggregates.at("stddev"), timer) / summary.seconds);
    summary.repetitions = benchmark.aggregated;
  }
  return summary;
}

bool DoesNothing(const Benchmark& benchmark) { return Summarize(benchmark).seconds < 1e-12; }

std::optional<double> WorkPerIteration(const Benchmark& benchmark, const Repetition& row,
                                       const std::string& counter) {
  if (!row.counters.contains(counter)) return std::nullopt;
  const Timer timer = TimerOf(benchmark.name);
  const bool by_cpu = timer == Timer::kCpu || timer == Timer::kProcessCpu;
  const double work = row.counters.at(counter) * (by_cpu ? row.cpu_seconds : row.real_seconds);
  // From this version, a rate is per second of one thread.
  return SumsThreads(benchmark) && HasLibrary(benchmark, {1, 9, 5}) ? work / benchmark.threads
                                                                    : work;
}

}  // namespace peakgate::gbench

#include "rivals.h"

#include <chrono>

#include "core/statistics/summary.h"
#include "core/system/error.h"
#include "core/system/json.h"
#include "core/system/text.h"

namespace peakgate::accuracy {
namespace {

constexpr const char* kCompareScript = "/usr/share/benchmark/compare.py";
constexpr int kRepetitions = 9;
constexpr double kStoringSeconds = 0.5;

double MedianCallSeconds(const Rivals::Run& run) {
  std::vector<double> seconds;
  for (const Rivals::Repetition& repetition : run) seconds.push_back(repetition.real_ns * 1e-9);
  return Median(seconds);
}

void AddRows(std::size_t number, const Rivals::Run& run, Json& file) {
  for (const Rivals::Repetition& repetition : run) {
    file["benchmarks"].push_back({{"name", std::to_string(number)},
                                  {"run_type", "iteration"},
                                  {"real_time", repetition.real_ns},
                                  {"cpu_time", repetition.cpu_ns},
                                  {"time_unit", "ns"}});
  }
}

void SetTimes(double old_seconds, double new_seconds, Trial& trial) {
  trial.baseline_seconds = old_seconds;
  trial.call_seconds = new_seconds;
  trial.ratio = new_seconds / old_seconds;
}

void SetVerdict(bool fails, const std::string& evidence, Trial& trial) {
  trial.verdict = fails ? "fail" : "pass";
  if (fails == CaseNamed(trial.case_name).unchanged()) {
    trial.message = fmt::format("{} {}", FormatChange(trial.ratio), evidence);
  }
}

}  // namespace

Rivals::Rivals(const ScratchConsumer& consumer, const std::vector<Trial>& plan)
    : consumer_(&consumer) {
  for (Trial trial : plan) {
    if (trial.judge == kComparePy && !fs::exists(kCompareScript)) {
      throw Error("{}: is missing; install libbenchmark-tools and python3-scipy", kCompareScript);
    }
    if (trial.judge == kTenPercent && !stored_seconds_.contains(trial.workload)) {
      stored_seconds_[trial.workload] =
          MedianCallSeconds(Measure("baseline", kStoringSeconds, trial));
    }
  }
}

Rivals::Run Rivals::Measure(const std::string& variant, double seconds, Trial& trial) const {
  // Later repetitions reuse the first one's count of calls, so a run can end early.
  for (int stretch = 1;; stretch *= 2) {
    const auto start = std::chrono::steady_clock::now();
    const std::string output = RunChecked(
        {{consumer_->Rival(variant), fmt::format("--benchmark_filter=^{}/", trial.workload),
          fmt::format("--benchmark_repetitions={}", kRepetitions),
          fmt::format("--benchmark_min_time={:.6f}", stretch * seconds / kRepetitions),
          "--benchmark_format=json"}});
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    if (taken.count() < seconds) continue;
    trial.seconds += taken.count();
    const Json report = ParseJson(output, "Google Benchmark's output");
    Run run;
    for (const Json& row : report.at("benchmarks")) {
      if (row.at("run_type") != "iteration") continue;
      run.push_back({row.at("real_time").get<double>(), row.at("cpu_time").get<double>()});
    }
    return run;
  }
}

Trial Rivals::JudgeByStoredNumber(Trial trial, double seconds) const {
  const Run run = Measure(trial.variant, seconds, trial);
  SetTimes(stored_seconds_.at(trial.workload), MedianCallSeconds(run), trial);
  SetVerdict(trial.ratio > 1.10, "against the stored number", trial);
  return trial;
}

void Rivals::MeasureForComparePy(Trial trial, double seconds) {
  Run old_side = Measure("baseline", seconds / 2, trial);
  Run new_side = Measure(trial.variant, seconds / 2, trial);
  SetTimes(MedianCallSeconds(old_side), MedianCallSeconds(new_side), trial);
  waiting_.push_back({std::move(trial), std::move(old_side), std::move(new_side)});
}

std::vector<Trial> Rivals::JudgeByComparePy() {
  if (waiting_.empty()) return {};
  Json old_file;
  Json new_file;
  for (std::size_t i = 0; i < waiting_.size(); ++i) {
    AddRows(i, waiting_[i].old_side, old_file);
    AddRows(i, waiting_[i].new_side, new_file);
  }
  const TemporaryFolder folder;
  WriteJsonFile(folder.path() / "old.json", old_file);
  WriteJsonFile(folder.path() / "new.json", new_file);
  RunChecked({{"/usr/bin/python3", "-B", kCompareScript, "--dump_to_json", "report.json",
               "benchmarks", "old.json", "new.json"},
              folder.path()});

  std::vector<Trial> trials;
  for (const Json& row : ReadJsonFile(folder.path() / "report.json")) {
    if (row.at("run_type") != "iteration") continue;
    Trial trial = waiting_.at(std::stoul(row.at("name").get<std::string>())).trial;
    const auto p = row.at("utest").at("time_pvalue").get<double>();
    SetVerdict(p < 0.05 && trial.ratio > 1.05, fmt::format("with p = {:.4f}", p), trial);
    trials.push_back(std::move(trial));
  }
  waiting_.clear();
  return trials;
}

}  // namespace peakgate::accuracy

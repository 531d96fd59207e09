// Makes a repository with a simulated year of notes, and counts what the trend finds in it.

#include <algorithm>
#include <cmath>
#include <fstream>
#include <random>

#include "base/averages.h"
#include "core/statistics/interval.h"
#include "core/statistics/summary.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "store/git/git_command.h"
#include "store/trend/notes_ref.h"
#include "store/trend/trend.h"
#include "support/scratch_repository.h"

namespace peakgate {
namespace {

constexpr int kCommits = 365 * 20;
constexpr int kWorkloads = 1000;
constexpr double kTolerance = 0.03;

struct Planted {
  std::string kind;  // "steady", "step", "dip" or "creep"
  int start = 0;
  int length = 0;
  double size = 0;
  double noise = 0;  // of a run's ratio

  double LevelAt(int commit) const {
    if (commit < start || (kind == "dip" && commit >= start + length)) return 0;
    return kind == "creep" ? size * std::min(1.0, 1.0 * (commit - start) / length) : size;
  }
};

class Year {
 public:
  Year(fs::path folder, unsigned seed) : folder_(std::move(folder)), random_(seed) {
    for (int i = 0; i < kWorkloads; ++i) {
      Planted one{"steady", Whole(100, kCommits - 1100), 0, 0, 0.002 * std::pow(10, Real(0, 1))};
      if (i % 10 == 0) one = {"step", one.start, 0, Real(0.05, 0.3), one.noise};
      if (i % 10 == 1) one = {"dip", one.start, Whole(1, 5), 0.2, one.noise};
      if (i % 10 == 2) one = {"creep", one.start, Whole(20, 1000), 0.1, one.noise};
      planted_[fmt::format("Module{:02}.HandlesALargeInputOfKind{:03}", i / 25, i)] = one;
    }
  }

  void Write() {
    fs::create_directories(folder_);
    GitIn(folder_, {"init", "--quiet", "--initial-branch=main"});
    const std::string suite =
        R"({"suites": [{"kind": "command", "name": "perf", "command": "true"}]})";
    Import([&](std::ostream& out) {
      for (int i = 0; i < kCommits; ++i) {
        out << Heading("refs/heads/main", i) << File("code", std::to_string(i));
        if (i == 0) out << File("peakgate.json", suite);
      }
    });
    GitIn(folder_, {"checkout", "--quiet", "main"});
    commits_ = Split(GitIn(folder_, {"rev-list", "--reverse", "main"}), '\n');
    Import([&](std::ostream& out) { WriteNotes(out); });
    GitIn(folder_, {"repack", "-adfq"});
    fmt::print("{}\n", GitIn(folder_, {"count-objects", "-vH"}));
  }

  void Score() const {
    std::vector<std::string> warnings;
    const Trend trend = ReadTrend(OpenRepository(folder_).get(), {}, warnings);
    if (!warnings.empty()) throw Error("{}", warnings.front());
    std::map<std::string, int> counts;
    for (const TrendSeries& series : trend.series) {
      const Planted& planted = planted_.at(series.key);
      ++counts[planted.kind + ": " + Outcome(trend, series, planted)];
    }
    for (const auto& [outcome, count] : counts) fmt::print("{:>5}  {}\n", count, outcome);
  }

 private:
  int Whole(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }
  double Real(double least, double most) {
    return std::uniform_real_distribution(least, most)(random_);
  }
  double Normal() { return normal_(random_); }

  static std::string Heading(const char* ref, int commit) {
    const std::string subject = fmt::format("Change number {}", commit);
    return fmt::format("commit {}\ncommitter A <a@localhost> {} +0000\ndata {}\n{}\n", ref,
                       1767225600 + commit * 4320, subject.size(), subject);
  }
  static std::string File(const std::string& path, const std::string& content) {
    return fmt::format("M 100644 inline {}\ndata {}\n{}\n", path, content.size(), content);
  }
  static std::string Note(const std::string& id, const std::string& content) {
    return File(id.substr(0, 2) + "/" + id.substr(2), content);
  }

  void Import(const std::function<void(std::ostream&)>& write) const {
    const fs::path stream = folder_ / ".git/stream";
    {
      std::ofstream out(stream);
      write(out);
    }
    GitOutput({{"sh", "-c", "git fast-import --quiet <.git/stream"}, folder_, CleanVariables()});
    fs::remove(stream);
  }

  // Of five pairs.
  NotedRatio Estimate(double ratio, double noise) {
    std::vector<double> pairs(5);
    for (double& pair : pairs) pair = ratio + 2 * noise * Normal();
    static const double kT = CriticalT(4, 0.005);
    const double mean = Mean(pairs);
    const double margin = kT * StandardDeviation(pairs) / std::sqrt(5);
    return {static_cast<float>(mean), static_cast<float>(margin),
            std::abs(mean) - margin > kTolerance};
  }

  // One run in 50 is disturbed, and the interval misses what the build adds. As in the gate, a
  // slowdown counts only if fresh pairs show it again.
  NotedRatio Measure(double ratio, double noise) {
    const double built = ratio + 0.5 * noise * Normal();
    if (Whole(0, 49) == 0) noise *= 5;
    NotedRatio seen = Estimate(built, noise);
    if (seen.is_change && seen.ratio > 0) {
      const NotedRatio again = Estimate(built, noise);
      seen.is_change = again.is_change && again.ratio > 0;
    }
    return seen;
  }

  // Three times a day, 10 workloads get a new record. One commit in 20 has no run.
  void WriteNotes(std::ostream& out) {
    struct State {
      NotedWorkload workload;
      const Planted* planted = nullptr;
      double baseline_level = 0;
    };
    std::vector<State> states;
    states.reserve(planted_.size());
    for (const auto& [key, planted] : planted_)
      states.push_back({{"perf", key, "time", kTolerance, commits_.front()}, &planted});
    const std::vector<std::string> trees =
        Split(GitIn(folder_, {"log", "--reverse", "--format=%T", "main"}), '\n');
    std::string list;
    for (int commit = 1; commit < kCommits; ++commit) {
      for (int i = 0; commit % 7 == 0 && i < 10; ++i) {
        State& state = states.at(Whole(0, kWorkloads - 1));
        const double level = state.planted->LevelAt(commit - 1);
        state.workload.baseline = commits_.at(commit - 1);
        state.workload.reason = fmt::format("The record before change number {}", commit);
        state.workload.recorded_ratio =
            std::exp(Measure(level - state.baseline_level, state.planted->noise).ratio);
        state.baseline_level = level;
        list.clear();
      }
      if (commit % 20 == 0) continue;
      std::stable_sort(states.begin(), states.end(), [](const State& a, const State& b) {
        return a.workload.baseline < b.workload.baseline;
      });
      NotedRun run{"2026-01-31T12:00:00Z", "amd-epyc-2c-8g-1a2b3c4d"};
      run.tree = trees.at(commit);
      for (const State& state : states) {
        run.workloads.push_back(&state.workload);
        run.ratios.push_back(
            Measure(state.planted->LevelAt(commit) - state.baseline_level, state.planted->noise));
      }
      out << Heading(kNotesRef, commit);
      if (list.empty()) {
        const std::string text = FormatWorkloadList(run);
        list = Trim(RunCaptured(GitCommand(folder_, {"hash-object", "--stdin"}), text).output);
        out << Note(list, text);
      }
      out << Note(commits_.at(commit), FormatNoteLine(run, list));
    }
  }

  static std::string Outcome(const Trend& trend, const TrendSeries& series,
                             const Planted& planted) {
    int steps = 0;
    int creeps = 0;
    bool holds_start = false;
    for (const TrendEvent& event : series.events) {
      if (event.kind == TrendEvent::Kind::kRecord) continue;
      const int from = trend.commits.at(event.from).number - 1;
      const int to = trend.commits.at(event.to).number - 1;
      const int slack = planted.kind == "creep" ? planted.length : 0;
      if (to < planted.start - slack || from > planted.start + planted.length + slack ||
          planted.kind == "steady")
        return "a false step or creep";
      ++(event.kind == TrendEvent::Kind::kStep ? steps : creeps);
      holds_start |= from < planted.start && planted.start <= to;
    }
    return fmt::format("{}, {}{}", FormatCount(steps, "step"), FormatCount(creeps, "creep"),
                       steps > 0 && planted.kind != "creep" && !holds_start ? ", misplaced" : "");
  }

  fs::path folder_;
  std::mt19937 random_;
  std::normal_distribution<> normal_;
  std::map<std::string, Planted> planted_;
  std::vector<std::string> commits_;
};

}  // namespace
}  // namespace peakgate

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 3) throw peakgate::Error("usage: trend_benchmark FOLDER [SEED]");
  peakgate::Year year(argv[1], argc == 3 ? std::stoul(argv[2]) : 1);
  // With the same seed, a folder that is there is only read again.
  if (!std::filesystem::exists(argv[1])) year.Write();
  year.Score();
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}

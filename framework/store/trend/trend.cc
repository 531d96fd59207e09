#include "store/trend/trend.h"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <tuple>

#include "base/averages.h"
#include "core/settings/suite.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "store/git/git_command.h"
#include "store/trend/chain.h"
#include "store/trend/commit_line.h"
#include "store/trend/notes_ref.h"
#include "store/trend/recorded_runs.h"

namespace peakgate {
namespace {

constexpr std::size_t kMostColumns = 90;

// Relative to the level at the start, which is taken over enough points to be steady.
std::vector<TrendColumn> ColumnsOf(const Chain& chain, const std::vector<Shift>& shifts) {
  const std::vector<LevelPoint>& points = chain.points();
  std::size_t steady = std::min<std::size_t>(points.size(), 20);
  for (const Shift& shift : shifts) steady = std::min(steady, shift.from + 1);
  std::vector<double> levels(steady);
  for (std::size_t i = 0; i < steady; ++i) levels[i] = points[i].level;
  const double start = Median(levels);

  std::vector<TrendColumn> columns;
  const std::size_t count = std::min(points.size(), kMostColumns);
  for (std::size_t column = 0; column < count; ++column) {
    const std::size_t first = column * points.size() / count;
    const std::size_t end = (column + 1) * points.size() / count;
    double low = points[first].level;
    double high = low;
    double sum = 0;
    for (std::size_t i = first; i < end; ++i) {
      low = std::min<double>(low, points[i].level);
      high = std::max<double>(high, points[i].level);
      sum += points[i].level;
    }
    columns.push_back({chain.positions()[first], chain.positions()[end - 1], std::exp(low - start),
                       std::exp(sum / static_cast<double>(end - first) - start),
                       std::exp(high - start)});
  }
  return columns;
}

TrendSeries SeriesOfChain(const std::string& job, const Chain& chain) {
  const NotedWorkload& workload = chain.workload();
  const std::vector<std::uint32_t>& positions = chain.positions();
  const std::vector<Shift> shifts = FindShifts(chain.points(), chain.least_size());
  TrendSeries series{job,
                     workload.suite,
                     workload.key,
                     workload.metric,
                     workload.tolerance,
                     ColumnsOf(chain, shifts)};
  for (const Shift& shift : shifts) {
    series.events.push_back(
        {shift.kind == Shift::Kind::kStep ? TrendEvent::Kind::kStep : TrendEvent::Kind::kCreep,
         positions[shift.from], positions[shift.to], std::exp(shift.size)});
    series.ratio *= series.events.back().ratio;
    series.loss = std::max(series.loss * series.events.back().ratio, 1.0);
  }
  for (const Chain::Link& link : chain.links()) {
    series.events.push_back(
        {TrendEvent::Kind::kRecord, positions[link.point], positions[link.point],
         link.workload->recorded_ratio.value_or(1) / link.workload->unaccepted,
         link.workload->baseline, link.workload->reason, link.workload->remark});
  }
  std::stable_sort(series.events.begin(), series.events.end(),
                   [](const TrendEvent& a, const TrendEvent& b) { return a.to < b.to; });
  return series;
}

// By what it still has lost, and then by the most that it ever lost at once.
void SortWorstFirst(std::vector<TrendSeries>& series) {
  const auto rank = [](const TrendSeries& one) {
    double worst = 0;
    for (const TrendEvent& event : one.events) worst = std::max(worst, event.ratio);
    return std::tuple(IsWorseThanAtBest(one) ? one.loss : 1, HasShift(one), worst);
  };
  std::stable_sort(series.begin(), series.end(),
                   [&](const TrendSeries& a, const TrendSeries& b) { return rank(a) > rank(b); });
}

class TrendReader {
 public:
  TrendReader(const Repository* repository, const TrendQuery& query,
              std::vector<std::string>& warnings)
      : repository_(repository),
        query_(query),
        warnings_(warnings),
        parser_([repository](const std::string& id) { return repository->ReadObject(id); }),
        records_(ReadRecordedRuns(query.store, query.suites, repository, warnings)) {}

  Trend Read() {
    FindNotes();
    PlaceCommits();
    AddRecords();
    for (std::uint32_t position = 0; position < trend_.commits.size(); ++position)
      AddNote(position);
    AddThisRun();
    if (trend_.unread_notes > kMostFaultsNamed)
      warnings_.push_back(
          fmt::format("the trend leaves out {} more", trend_.unread_notes - kMostFaultsNamed));

    for (const auto& [name, job] : jobs_) {
      for (const auto& [id, chain] : job.chains) {
        AddSeries(name, chain);
        recorded_.chains.erase(id);
      }
    }
    for (const auto& [id, chain] : recorded_.chains) AddSeries("", chain);
    SortWorstFirst(trend_.series);
    return std::move(trend_);
  }

 private:
  static constexpr int kMostFaultsNamed = 20;

  struct Job {
    std::map<std::tuple<std::string, std::string, std::string>, Chain> chains;
    std::unordered_map<const NotedWorkload*, Chain*> chain_of;  // null where it is not asked for
    std::string hardware;                                       // of its last run
  };

  void FindNotes() {
    if (repository_ == nullptr) return;
    if (!HasGitProgram()) {
      warnings_.emplace_back("the trend leaves out the notes: they need git");
      return;
    }
    try {
      notes_ = ListNotes(*repository_);
    } catch (const Error& error) {
      warnings_.push_back(fmt::format("the trend leaves out {}: {}", kNotesRef, error.what()));
    }
    line_ = CommitLine(*repository_, notes_);
    const auto beyond = std::count_if(notes_.begin(), notes_.end(), [&](const auto& note) {
      return line_.Find(note.first) == nullptr;
    });
    if (beyond > 0 && !repository_->ShallowCut().empty()) {
      warnings_.push_back(fmt::format(
          "the trend leaves out {} of commits that this shallow clone lacks; git fetch --unshallow",
          FormatCount(beyond, "note")));
    }
  }

  // A recorded commit that is off the line goes before the first commit that came after it.
  void PlaceCommits() {
    std::set<std::string> recorded;
    std::vector<TrendCommit> others;
    for (const RecordedRun& run : records_.runs) {
      if (recorded.insert(run.commit).second && line_.Find(run.commit) == nullptr)
        others.push_back({run.commit, run.time});
    }
    auto other = others.begin();
    for (const TrendCommit& commit : line_.commits()) {
      for (; other != others.end() && other->time < commit.time; ++other) Place(*other);
      if (notes_.contains(commit.id) || recorded.contains(commit.id)) Place(commit);
    }
    for (; other != others.end(); ++other) Place(*other);
    commits_ = {.position_of = [this](const std::string& id) -> std::optional<std::uint32_t> {
                  const auto found = positions_.find(ShortCommit(id));
                  return found == positions_.end() ? std::nullopt : std::optional(found->second);
                },
                .position_up_to = [this](const std::string& id) { return PositionUpTo(id); },
                .is_of_branch = [this](const std::string& id) { return line_.Find(id) == nullptr; },
                .deviations = DeviationsBeyondNoise(trend_.commits.size())};
  }

  std::uint32_t Place(const TrendCommit& commit) {
    const auto position = static_cast<std::uint32_t>(trend_.commits.size());
    positions_.emplace(ShortCommit(commit.id), position);
    if (commit.number > 0) positions_by_number_.emplace(commit.number, position);
    trend_.commits.push_back(commit);
    return position;
  }

  std::optional<std::uint32_t> PositionUpTo(const std::string& id) const {
    const TrendCommit* commit = line_.Find(id);
    if (commit == nullptr) return std::nullopt;
    const auto after = positions_by_number_.upper_bound(commit->number);
    return after == positions_by_number_.begin() ? 0 : std::prev(after)->second;
  }

  bool IsAskedFor(const NotedWorkload& workload) const {
    if (!query_.suites.empty() && !query_.suites.contains(workload.suite)) return false;
    const std::string& key = workload.key;
    return ChoosesTest(query_.tests, workload.suite,
                       key.substr(0, std::min(key.find(" ["), key.find(" @"))));
  }

  // A job's chain starts as that of the records before its first note.
  Chain* ChainOf(Job& job, const NotedWorkload& workload, std::uint32_t position) {
    const auto [known, is_new] = job.chain_of.try_emplace(&workload);
    if (!is_new || !IsAskedFor(workload)) return known->second;
    const auto [entry, is_first] =
        job.chains.try_emplace({workload.suite, Printable(workload.key), workload.metric});
    if (const auto recorded = recorded_.chains.find(entry->first);
        is_first && &job != &recorded_ && recorded != recorded_.chains.end()) {
      entry->second = recorded->second;
      entry->second.CutAt(position);
    }
    return known->second = &entry->second;
  }

  void AddRun(Job& job, const NotedRun& run, std::uint32_t position) {
    const Chain::Place place{position, run.hardware != job.hardware};
    job.hardware = run.hardware;
    for (std::size_t i = 0; i < run.workloads.size(); ++i) {
      if (Chain* chain = ChainOf(job, *run.workloads[i], position))
        chain->Add(*run.workloads[i], run.ratios[i], place, commits_);
    }
  }

  // The line's order outranks that of the clocks.
  void AddRecords() {
    std::multimap<std::uint32_t, const NotedRun*> runs;
    for (const RecordedRun& one : records_.runs)
      runs.emplace(positions_.at(ShortCommit(one.commit)), &one.run);
    for (const auto& [position, run] : runs) AddRun(recorded_, *run, position);
  }

  void AddNote(std::uint32_t position) {
    const TrendCommit& commit = trend_.commits[position];
    const auto note = notes_.find(commit.id);
    if (note == notes_.end() || commit.number == 0) return;
    std::string fault;
    std::vector<std::string> lines;
    try {
      lines = Split(repository_->ReadObject(note->second), '\n');
      if (lines.empty()) fault = "is damaged: it is empty";
    } catch (const Error& error) {
      fault = fmt::format("cannot be read: {}", error.what());
    }
    std::sort(lines.begin(), lines.end());  // by their time
    bool has_run = false;
    for (const std::string& line : lines) {
      try {
        const NotedRun run = parser_.Parse(Trim(line));
        if (run.tree != commit.tree) continue;
        AddRun(jobs_[run.job], run, position);
        has_run = true;
      } catch (const Error& error) {
        fault = error.what();
      }
    }
    if (has_run) ++trend_.noted_commits;
    if (!fault.empty() && ++trend_.unread_notes <= kMostFaultsNamed) {
      warnings_.push_back(fmt::format("the trend leaves out {} note of {} in {}, which {}",
                                      has_run ? "a part of the" : "the", ShortCommit(commit.id),
                                      kNotesRef, fault));
    }
  }

  void AddThisRun() {
    const std::optional<std::string> head = repository_ ? repository_->Head() : std::nullopt;
    if (query_.this_run == nullptr || !head || jobs_.size() > 1) return;
    if (notes_.contains(*head) && !query_.has_modified_files) return;
    const TrendCommit* on_line = query_.has_modified_files ? nullptr : line_.Find(*head);
    const std::uint32_t position =
        Place({"", std::time(nullptr), "this run", on_line == nullptr ? 0 : on_line->number});
    AddRun(jobs_.empty() ? jobs_[""] : jobs_.begin()->second, *query_.this_run, position);
  }

  void AddSeries(const std::string& job, const Chain& chain) {
    if (!records_.removed.contains({chain.workload().suite, chain.workload().key}))
      trend_.series.push_back(SeriesOfChain(job, chain));
  }

  const Repository* repository_;
  const TrendQuery& query_;
  std::vector<std::string>& warnings_;
  NoteParser parser_;
  RecordedRuns records_;
  std::map<std::string, std::string> notes_;
  CommitLine line_;
  std::unordered_map<std::string, std::uint32_t> positions_;  // by the short id, as notes have some
  std::map<int, std::uint32_t> positions_by_number_;
  Chain::Commits commits_;
  Job recorded_;
  std::map<std::string, Job> jobs_;
  Trend trend_;
};

}  // namespace

Trend ReadTrend(const Repository* repository, const TrendQuery& query,
                std::vector<std::string>& warnings) {
  return TrendReader(repository, query, warnings).Read();
}

bool HasShift(const TrendSeries& series) {
  return std::any_of(series.events.begin(), series.events.end(), [](const TrendEvent& event) {
    return event.kind != TrendEvent::Kind::kRecord;
  });
}

}  // namespace peakgate

#include "store/trend/recorded_runs.h"

#include <algorithm>
#include <ctime>
#include <map>
#include <memory>

#include "core/settings/settings.h"
#include "core/statistics/stored_margin.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "store/records/store.h"

namespace peakgate {
namespace {

std::optional<Record> ReadUnlessDamaged(const fs::path& file, std::vector<std::string>& warnings) {
  try {
    return ReadRecord(file);
  } catch (const Error& error) {
    warnings.push_back(fmt::format("the trend leaves out a record: {}", error.what()));
    return std::nullopt;
  }
}

std::int64_t TimeOfRecording(const Record& record) {
  std::tm parts{};
  if (record.recordings.empty() ||
      ::strptime(record.recordings.front().time.c_str(), "%Y-%m-%dT%H:%M:%SZ", &parts) == nullptr)
    return 0;
  return ::timegm(&parts);
}

struct DatedRecord {
  std::int64_t time = 0;
  RecordFile file;
  std::optional<Record> record;
};

// By the commit's time, since an old commit may have been recorded late.
std::vector<DatedRecord> LatestRecords(const fs::path& store, const std::set<std::string>& suites,
                                       const Repository* repository,
                                       std::vector<std::string>& warnings) {
  std::map<std::pair<std::string, std::string>, std::multimap<std::int64_t, DatedRecord>> latest;
  for (const RecordFile& file : ListRecords(store)) {
    if (!suites.empty() && !suites.contains(file.suite)) continue;
    DatedRecord dated{.file = file};
    if (repository != nullptr && repository->HasOwnCommit(file.commit)) {
      dated.time = repository->ReadCommits(file.commit, 1).front().time;
    } else {
      dated.record = ReadUnlessDamaged(file.path, warnings);
      if (!dated.record) continue;
      dated.time = TimeOfRecording(*dated.record);
    }
    auto& files = latest[{file.suite, file.fingerprint_id}];
    files.emplace(dated.time, std::move(dated));
    if (files.size() > kMostRecordsShown) files.erase(files.begin());
  }
  std::vector<DatedRecord> records;
  for (auto& [name, files] : latest) {
    for (auto& [time, dated] : files) {
      if (!dated.record) dated.record = ReadUnlessDamaged(dated.file.path, warnings);
      if (dated.record) records.push_back(std::move(dated));
    }
  }
  std::stable_sort(records.begin(), records.end(), [](const DatedRecord& a, const DatedRecord& b) {
    return a.time != b.time ? a.time < b.time
                            : TimeOfRecording(*a.record) < TimeOfRecording(*b.record);
  });
  return records;
}

// A test that has both kinds of assertion stores the same workload under two keys.
bool RepeatsAnotherKey(const Recording& recording, const std::string& key) {
  const std::size_t mark = key.rfind(" @EXPECT_");
  return mark != std::string::npos && recording.workloads.contains(key.substr(0, mark));
}

struct RecordedEntry {
  const Record* record = nullptr;
  const Recording* recording = nullptr;
  const StoredFigures* figures = nullptr;
};

// Most workloads of a recording follow the same one.
class EnvironmentChanges {
 public:
  const std::string& Between(const Recording& before, const Recording& after) {
    const auto [entry, is_new] = known_.try_emplace({&before, &after});
    if (!is_new) return entry->second;
    std::vector<std::string> changes;
    for (const Difference& change : Differences(before.environment, after.environment))
      changes.push_back(change.text);
    return entry->second = Join(changes, "; ");
  }

 private:
  std::map<std::pair<const Recording*, const Recording*>, std::string> known_;
};

// Where no replay has measured the way from the record before, the stored numbers may.
void RelateToEarlier(NotedWorkload& workload, const RecordedEntry& before, const RecordedEntry& now,
                     EnvironmentChanges& changes) {
  const StoredFigures& old_figures = *before.figures;
  const StoredFigures& figures = *now.figures;
  const bool is_same_hardware = before.record->fingerprint.id == now.record->fingerprint.id;
  if (is_same_hardware) workload.remark = changes.Between(*before.recording, *now.recording);
  if (old_figures.work != figures.work) {
    workload.remark += fmt::format("{}the work was {}, is {}", workload.remark.empty() ? "" : "; ",
                                   Describe(old_figures.work), Describe(figures.work));
    return;
  }
  if (workload.recorded_ratio || old_figures.metric != figures.metric) return;
  if (!is_same_hardware) {
    if (before.record->commit != now.record->commit)
      workload.remark = "on other hardware, and not compared with the record before";
    return;
  }
  const MetricDescriptor& metric = MetricOf(figures);
  workload.recorded_ratio = metric.Ratio(old_figures.amount, figures.amount);
  workload.stored_limit = metric.exact ? StoredCountLimit(figures.spread, 0)
                                       : StoredLimit({figures.spread, figures.processes}, 0);
}

}  // namespace

NotedWorkload RecordedWorkloadOf(const std::string& commit, const std::string& reason,
                                 const StoredFigures& figures) {
  const MetricDescriptor& metric = MetricOf(figures);
  const double usual = metric.tolerance.value_or(Settings().tolerance);
  NotedWorkload workload{.metric = metric.name,
                         .tolerance = figures.replayed ? figures.limit.value_or(usual) : usual,
                         .baseline = commit,
                         .reason = reason,
                         .earlier_changes = figures.earlier_changes};
  if (!figures.ratio) return workload;
  workload.unaccepted = figures.unaccepted.value_or(1);
  workload.recorded_ratio = *figures.ratio * workload.unaccepted;
  return workload;
}

RecordedRuns ReadRecordedRuns(const fs::path& store, const std::set<std::string>& suites,
                              const Repository* repository, std::vector<std::string>& warnings) {
  RecordedRuns all;
  std::map<std::string, std::map<std::string, RecordedEntry>> latest;  // by suite and key
  EnvironmentChanges changes;
  const std::vector<DatedRecord> records = LatestRecords(store, suites, repository, warnings);
  for (const DatedRecord& dated : records) {
    const Record& record = *dated.record;
    NotedRun run;
    for (const Recording& recording : record.recordings) {
      for (const auto& [key, count] : recording.removed) all.removed.emplace(record.suite, key);
      for (const auto& [key, figures] : recording.workloads) {
        if (!HasAmount(figures) || RepeatsAnotherKey(recording, key)) continue;
        all.removed.erase({record.suite, key});
        NotedWorkload& workload = all.workloads.emplace_back(
            RecordedWorkloadOf(record.commit, recording.reason, figures));
        workload.suite = record.suite;
        workload.key = key;
        workload.stand_in = record.commit;  // with no run, it is taken for the line's latest code
        const RecordedEntry entry{&record, &recording, &figures};
        RecordedEntry& before = latest[record.suite][key];
        if (before.record != nullptr) RelateToEarlier(workload, before, entry, changes);
        before = entry;
        run.workloads.push_back(&workload);
      }
    }
    run.ratios.resize(run.workloads.size());
    all.runs.push_back({record.commit, dated.time, std::move(run)});
  }
  return all;
}

}  // namespace peakgate

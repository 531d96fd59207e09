#include "commands/records_in_use.h"

#include "store/records/store.h"

namespace peakgate {
namespace {

void AddRecords(const std::string& suite, const Baseline& baseline, RecordsInUse& in_use) {
  if (!baseline.record) return;
  in_use.records.emplace(suite, baseline.record->commit);
  if (!baseline.NeedsStandIn()) return;
  if (baseline.concurrent) in_use.records.emplace(suite, baseline.concurrent->commit);
  // They tell what the stand-in may cost.
  for (const AcceptedChange& change : baseline.record->figures.earlier_changes)
    in_use.records.emplace(suite, change.commit);
}

void AddInUse(const std::string& suite, const Baseline& baseline, RecordsInUse& in_use) {
  AddRecords(suite, baseline, in_use);
  if (baseline.record && baseline.record->figures.is_removed) return;
  in_use.commits.insert(baseline.commit);
  if (baseline.record) in_use.snapshots.insert(baseline.record->snapshot);
}

// A stand-in is held to them.
void AddBaselinesBefore(const Repository& repository, BaselineQuery query,
                        const std::string& stand_in, const std::vector<std::string>& keys,
                        RecordsInUse& in_use) {
  const std::optional<std::string> parent = repository.FirstParent(stand_in);
  if (!parent || !repository.HasOwnCommit(*parent)) return;
  query.start = *parent;
  query.base.reset();
  const std::map<std::string, Baseline> before = FindAllBaselines(&repository, query);
  for (const std::string& key : keys) {
    if (before.contains(key)) AddRecords(query.suite, before.at(key), in_use);
  }
}

}  // namespace

RecordsInUse FindRecordsInUse(const Project& project) {
  std::set<std::string> suites = {project.suite.name};
  for (const RecordFile& file : ListRecords(project.settings.baselines)) suites.insert(file.suite);
  RecordsInUse in_use;
  BaselineQuery query = QueryFor(project);
  query.with_removed = true;  // or an older record would bring the workload back
  for (const auto& base :
       std::set<std::optional<std::string>>{std::nullopt, project.settings.base}) {
    query.base = base;
    for (const std::string& suite : suites) {
      query.suite = suite;
      std::map<std::string, std::vector<std::string>> keys_by_stand_in;
      for (const auto& [key, baseline] : FindAllBaselines(project.repository.get(), query)) {
        AddInUse(suite, baseline, in_use);
        if (baseline.sources_differ) keys_by_stand_in[baseline.stand_in].push_back(key);
      }
      for (const auto& [stand_in, keys] : keys_by_stand_in)
        AddBaselinesBefore(*project.repository, query, stand_in, keys, in_use);
    }
  }
  return in_use;
}

}  // namespace peakgate

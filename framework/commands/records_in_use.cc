#include "commands/records_in_use.h"

#include "store/records/store.h"

namespace peakgate {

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
      for (const auto& [key, baseline] : FindAllBaselines(project.repository.get(), query)) {
        if (baseline.record) in_use.records.emplace(suite, baseline.record->commit);
        if (baseline.concurrent) in_use.records.emplace(suite, baseline.concurrent->commit);
        if (baseline.record && baseline.record->figures.is_removed) continue;
        in_use.commits.insert(baseline.commit);
        if (baseline.record) in_use.snapshots.insert(baseline.record->snapshot);
      }
    }
  }
  return in_use;
}

}  // namespace peakgate

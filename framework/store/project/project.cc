#include "store/project/project.h"

#include <unistd.h>

#include <ctime>

#include "core/settings/spelling.h"
#include "core/system/error.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "machine/cpu/facts.h"
#include "protocol/requests.h"
#include "store/project/accept_job.h"
#include "store/records/store.h"

namespace peakgate {
namespace {

struct KnownBaselines {
  int lookups = 0;
  std::map<std::string, Baseline> all;
};

// As on the main branch, in a pipeline that sets a base revision for all its jobs.
bool IsItsOwnBase(const Project& project) try {
  const Repository* repository = project.repository.get();
  if (repository == nullptr || !project.settings.base) return false;
  const std::optional<std::string> head = repository->Head();
  const std::optional<std::string> base = repository->Resolve(*project.settings.base);
  return head && base && (base == head || repository->MergeBase(*base, *head) == head) &&
         !ListRecordFolders(project.settings.baselines).empty() &&
         repository->ModifiedFiles(project.settings.baselines).empty();
} catch (const Error&) {
  return false;  // the search for a baseline reports it
}

// The records have moved into a subfolder with their project.
void FollowStore(Project& project) {
  fs::path& store = project.settings.baselines;
  const fs::path beside = project.suite.source_dir / "baselines";
  if (project.repository && store == project.repository->Root() / "baselines" &&
      !PathExists(store) && fs::is_directory(beside) && !ListRecordFolders(beside).empty())
    store = RealPath(beside);
}

Variables VariablesOfSettings() {
  Variables variables = CurrentVariables();
  std::erase_if(variables, [](const auto& entry) {
    const std::string& name = entry.first;
    return name != "HOME" && name != "XDG_CACHE_HOME" &&
           (!UpperCase(name).starts_with("PEAKGATE_") || name.starts_with("PEAKGATE_INTERNAL_"));
  });
  return variables;
}

}  // namespace

Project OpenProject(const Suite& suite) {
  Project project;
  project.suite = suite;
  try {
    project.repository = OpenRepository(suite.source_dir);
  } catch (const Error& error) {
    project.repository_fault = error.what();  // peak assertions work without it
  }
  project.settings = LoadSettings(
      suite.source_dir, project.repository ? project.repository->Root() : suite.source_dir,
      CurrentVariables());
  FollowStore(project);
  if (IsItsOwnBase(project)) project.settings.base.reset();
  project.fingerprint = FingerprintOf(HostMachine());
  return project;
}

Project ProjectCache::Open(const Suite& suite) {
  Variables variables = VariablesOfSettings();
  if (!project_ || project_->suite.executable != suite.executable ||
      project_->suite.name != suite.name || variables != variables_) {
    project_ = OpenProject(suite);
    project_->memory = std::make_shared<std::map<std::string, std::any>>();
    variables_ = std::move(variables);
  }
  return *project_;
}

std::string ThisRunId() {
  static const std::string kOwn = fmt::format("{}-{}", ::getpid(), ::time(nullptr));
  return GetVariable(kRunVariable).value_or(kOwn);
}

BaselineQuery QueryFor(const Project& project) {
  return {.store = project.settings.baselines,
          .cache = project.settings.cache,
          .suite = project.suite.name,
          .fingerprint_id = project.fingerprint.id,
          .base = project.settings.base};
}

Lookup FindBaseline(const Project& project, const BaselineQuery& query, const std::string& key) {
  // From then on, one search for all keys is the faster way.
  constexpr int kSingleLookups = 8;
  const auto known = Remember(project,
                              fmt::format("baselines {} {} {}", query.fingerprint_id,
                                          query.with_removed, query.base.value_or("")),
                              [] { return std::make_shared<KnownBaselines>(); });
  if (known->lookups++ == kSingleLookups) {
    try {
      known->all = FindAllBaselines(project.repository.get(), query);
    } catch (const Error&) {
      // A damaged record may not bear on this key.
    }
  }
  for (const std::string& name : {key, std::string()}) {
    if (known->all.contains(name)) return {.baseline = known->all.at(name)};
  }
  return FindBaseline(project.repository.get(), query, key);
}

Lookup FindBaseline(const Project& project, const std::string& key) {
  if (!project.repository_fault.empty()) return {.why_none = project.repository_fault};
  return FindBaseline(project, QueryFor(project), key);
}

std::optional<Baseline> FindRecorded(const Project& project, const std::string& key) {
  BaselineQuery query = QueryFor(project);
  query.base.reset();
  std::optional<Baseline> baseline = FindBaseline(project, query, key).baseline;
  return baseline && baseline->record ? baseline : std::nullopt;
}

std::map<std::string, Baseline> AcceptedBaselines(const Project& project) {
  BaselineQuery query = QueryFor(project);
  query.base.reset();
  return FindAllBaselines(project.repository.get(), query);
}

std::string AcceptJob() { return Printable(Trim(GetVariable("PEAKGATE_ACCEPT_JOB").value_or(""))); }

std::string RecordCommand(const Suite& suite) {
  if (!AcceptJob().empty()) return fmt::format("run the CI job \"{}\"", AcceptJob());
  return fmt::format("peakgate record --build-dir {}", ShellQuote(suite.build_dir.string()));
}

}  // namespace peakgate

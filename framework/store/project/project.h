#pragma once

#include <any>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "core/settings/settings.h"
#include "core/settings/suite.h"
#include "machine/cpu/fingerprint.h"
#include "store/git/repository.h"
#include "store/records/lookup.h"

namespace peakgate {

// A suite with all that surrounds it.
struct Project {
  Suite suite;
  std::shared_ptr<Repository> repository;  // null when there is none, or it cannot be opened
  std::string repository_fault;            // why it cannot be opened
  Settings settings;
  Fingerprint fingerprint;
  std::shared_ptr<std::map<std::string, std::any>> memory;  // see Remember; may be null
};

// Throws Error for a bad setting.
Project OpenProject(const Suite& suite);

// Opens a suite's project for each of its assertions, and lets them share what they find out. The
// commits, the records and the build are taken to stay as they are while it lives.
class ProjectCache {
 public:
  // Throws Error for a bad setting.
  Project Open(const Suite& suite);

 private:
  std::optional<Project> project_;
  Variables variables_;  // that its settings depend on
};

// What `find` gives. In a project from a ProjectCache, it is called once for each key.
template <typename Find>
auto Remember(const Project& project, const std::string& key, const Find& find) {
  using Value = decltype(find());
  if (!project.memory) return find();
  auto known = project.memory->find(key);
  if (known == project.memory->end()) known = project.memory->emplace(key, find()).first;
  return std::any_cast<Value>(known->second);
}

// The same for all tests that one call of ctest or of `peakgate run` starts.
std::string ThisRunId();

BaselineQuery QueryFor(const Project& project);
Lookup FindBaseline(const Project& project, const BaselineQuery& query, const std::string& key);
Lookup FindBaseline(const Project& project, const std::string& key);
// The same from the records alone, whatever base revision is set.
std::optional<Baseline> FindRecorded(const Project& project, const std::string& key);

// The baselines of HEAD that the store holds, by key, whatever base revision is set.
std::map<std::string, Baseline> AcceptedBaselines(const Project& project);

// Whether the baseline has a record whose numbers are of this hardware.
inline bool IsRecordedHere(const Project& project, const Baseline& baseline) {
  return baseline.record && baseline.record->fingerprint.id == project.fingerprint.id;
}

// The command that accepts HEAD as the baseline, ready to paste.
std::string RecordCommand(const Suite& suite);

}  // namespace peakgate

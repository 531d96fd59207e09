#include "gate/loosened.h"

#include <fmt/format.h>
#include "core/settings/settings_file.h"
#include "core/system/error.h"
#include "protocol/requests.h"
#include "store/git/trees.h"

namespace peakgate {
namespace {

// Variables are left out on both sides, since no commit holds them.
struct FileSettings {
  Settings today;
  Settings before;
};

// The merge base outranks the baseline, which the change may have recorded itself.
std::string ReferenceCommit(const Project& project, const std::string& baseline) {
  const Repository& repository = *project.repository;
  const std::optional<std::string> head = repository.Head();
  const std::optional<std::string> base =
      project.settings.base ? repository.Resolve(*project.settings.base) : std::nullopt;
  return base && head ? repository.MergeBase(*base, *head).value_or(baseline) : baseline;
}

// The nearest peakgate.json at that commit.
Settings SettingsAt(const Project& project, const std::string& commit) {
  const Repository& repository = *project.repository;
  Trees trees(repository);
  Settings settings;
  for (fs::path folder = repository.PathInTree(project.suite.source_dir);;
       folder = folder.parent_path()) {
    if (trees.Holds(commit, folder / "peakgate.json")) {
      ApplySettingsText(repository.ReadObject(trees.List(commit, folder).at("peakgate.json")),
                        repository.Root() / folder / "peakgate.json", "/", settings);
      return settings;
    }
    if (folder.empty()) return settings;
  }
}

FileSettings ReadSettingsSince(const Project& project, const std::string& baseline) {
  FileSettings settings;
  if (!project.settings.file.empty()) ApplySettingsFile(project.settings.file, "/", settings.today);
  settings.before = settings.today;
  if (!project.repository) return settings;
  const std::string commit = ReferenceCommit(project, baseline);
  try {
    if (!commit.empty() && project.repository->HasCommit(commit)) {
      settings.before = SettingsAt(project, commit);
    }
  } catch (const Error&) {
    // A file that could not be read then required nothing.
  }
  return settings;
}

FileSettings SettingsSince(const Project& project, const std::string& baseline) {
  return Remember(project, "settings since " + baseline,
                  [&] { return ReadSettingsSince(project, baseline); });
}

void NoteNewWaivers(Loosened& loosened, const FileSettings& settings) {
  for (const auto& [id, reason] : settings.today.waivers) {
    if (!settings.before.waivers.contains(id)) loosened.waivers[id] = reason;
  }
}

}  // namespace

void NoteLoosenedTolerance(Assertion& assertion, const std::string& commit,
                           std::optional<double> declared, std::optional<double> declared_before) {
  const FileSettings settings = SettingsSince(assertion.project, commit);
  const double today = assertion.Tolerance(settings.today, declared);
  const double before = assertion.Tolerance(settings.before, declared_before);
  if (today > before) assertion.evidence.loosened.tolerance = {before, today};
  NoteNewWaivers(assertion.evidence.loosened, settings);
}

void NoteLoosenedShare(Assertion& assertion, double declared) {
  const AssertionName& name = assertion.name;
  std::optional<Baseline> baseline;
  try {
    if (!name.key.empty()) baseline = FindRecorded(assertion.project, name.key);
  } catch (const Error&) {
    // A damaged record does not keep a peak from being judged.
  }
  const FileSettings settings = SettingsSince(assertion.project, baseline ? baseline->commit : "");
  const auto required = [&](const Settings& file, double share) {
    return ShareFor(RuleFor(file, assertion.ForRules()), name.assertion).value_or(share);
  };
  const double today = required(settings.today, declared);
  const double before = required(
      settings.before, baseline ? baseline->record->figures.limit.value_or(declared) : declared);
  if (today < before) assertion.evidence.loosened.share = {before, today};
  NoteNewWaivers(assertion.evidence.loosened, settings);
}

}  // namespace peakgate

#include "sides/rebuild/changed_settings.h"

#include <fmt/format.h>
#include <algorithm>
#include <cctype>
#include <set>

#include "core/settings/spelling.h"
#include "core/system/encoding.h"
#include "core/system/text.h"
#include "sides/changes/changed_files.h"
#include "sides/rebuild/cmake_cache.h"
#include "store/git/git_command.h"
#include "store/records/secrets.h"

namespace peakgate {
namespace {

constexpr const char* kOptionsOfCMake =
    "CMAKE_BUILD_TYPE:CMAKE_C_FLAGS:CMAKE_CXX_FLAGS:CMAKE_CUDA_FLAGS:CMAKE_HIP_FLAGS:CMAKE_*_"
    "ARCHITECTURES:CMAKE_INTERPROCEDURAL_OPTIMIZATION";

std::string ShownValue(const std::string& name, const std::string& value) {
  if (!IsUtf8(value)) return Hidden(value);
  if (name.ends_with("_FLAGS") && name.starts_with("CMAKE_"))
    return FlagsWithoutSecrets(std::string(Trim(value)));
  if (MatchesFilter(UpperCase(value), "ON:TRUE:YES:1")) return "ON";
  if (MatchesFilter(UpperCase(value), "OFF:FALSE:NO:0")) return "OFF";
  return name.starts_with("CMAKE_") ? value : Hidden(value);
}

// A variable's value is stored as it is.
std::string ShownValue(const ChangedSetting& setting, const std::string& value) {
  return setting.is_variable ? value : ShownValue(setting.name, value);
}

std::optional<std::string> ValueIn(const Variables& values, const std::string& name) {
  return values.contains(name) ? std::optional(values.at(name)) : std::nullopt;
}

std::vector<ChangedSetting> DifferencesOf(const Variables& before, const Variables& after,
                                          bool are_variables) {
  Variables either = before;
  either.insert(after.begin(), after.end());
  std::vector<ChangedSetting> settings;
  for (const auto& [name, value] : either) {
    const std::optional<std::string> was = ValueIn(before, name);
    if (was != ValueIn(after, name))
      settings.push_back({name, are_variables, was, ValueIn(after, name), was});
  }
  return settings;
}

// What a script or a pipeline would write to set it.
std::vector<std::string> SpellingsOf(const std::string& name) {
  if (name == "CMAKE_CXX_FLAGS") return {name, "CXXFLAGS"};
  if (name == "CMAKE_C_FLAGS") return {name, "CFLAGS"};
  return {name};
}

// Whatever could set up a job.
bool MayBeJobFile(const fs::path& file) {
  return !IsCompiledSource(file) && !IsBuildFile(file) && !IsDocument(file);
}

// As in -DNAME:BOOL=value, "-DNAME=a b", NAME='a b' and name: value.
void AddAssignedValues(const std::string& text, const std::string& name,
                       std::set<std::string>& values) {
  const std::string upper = UpperCase(text);
  const auto is_quote = [](char c) { return c == '"' || c == '\''; };
  for (std::size_t at = upper.find(UpperCase(name)); at != std::string::npos;
       at = upper.find(UpperCase(name), at + 1)) {
    const std::size_t start = at >= 2 && text.substr(at - 2, 2) == "-D" ? at - 2 : at;
    const char before = start == 0 ? ' ' : text[start - 1];
    if (std::isalnum(static_cast<unsigned char>(before)) != 0 || before == '_') continue;
    std::string_view rest = std::string_view(text).substr(at + name.size());
    rest = rest.substr(0, rest.find('\n'));
    std::string ends = is_quote(before) ? std::string(1, before) : " \t\r\"',;\\)]}";
    if (rest.starts_with("\":")) {
      rest.remove_prefix(1);
      ends = " \t\r,}";
    }
    if (MatchesPattern(rest, ":BOOL=*") || MatchesPattern(rest, ":STRING=*"))
      rest.remove_prefix(rest.find('='));
    if (!rest.starts_with('=') && !rest.starts_with(':')) continue;
    if (rest.starts_with(": ") && ends.size() > 1 && name.ends_with("FLAGS")) ends = "\r";
    rest = rest.starts_with(':') ? Trim(rest.substr(1)) : rest.substr(1);
    if (!rest.empty() && is_quote(rest.front())) {
      ends = rest.substr(0, 1);
      rest.remove_prefix(1);
    }
    values.emplace(rest.substr(0, rest.find_first_of(ends)));
  }
}

// What the changed job files of one side say of a setting.
struct Assignments {
  std::set<std::string> values;
  int jobs = 0;  // lines that configure or run something

  void Add(const std::optional<std::string>& text, const std::string& name) {
    if (!text) return;
    for (const std::string& spelling : SpellingsOf(name))
      AddAssignedValues(*text, spelling, values);
    for (const std::string& line : Split(*text, '\n')) {
      jobs += !Trim(line).starts_with('#') &&
                      MatchesFilter(line, "*cmake *:*ctest *:*peakgate *:*peakgate.sh *")
                  ? 1
                  : 0;
    }
  }

  std::optional<std::string> Find(const ChangedSetting& setting,
                                  const std::optional<std::string>& shown) const {
    for (const std::string& value : values) {
      if (ShownValue(setting, value) == shown) return value;
    }
    return std::nullopt;
  }
};

// A job file has lost the recorded value, or has gained today's without gaining a job. If so, the
// setting gets the value that the file had.
bool TraceToJobFile(const ChangedFiles& changed, ChangedSetting& setting) {
  for (const std::string& name : changed.names()) {
    const std::optional<std::string> text = changed.After(name);
    if (!MayBeJobFile(name) || !text) continue;
    Assignments before;
    Assignments after;
    before.Add(changed.Before(changed.NameBefore(name)), setting.name);
    after.Add(text, setting.name);
    const std::optional<std::string> lost = before.Find(setting, setting.before);
    // A job that is only dropped leaves the others as they were.
    const bool has_lost = lost && after.jobs >= before.jobs && !before.Find(setting, setting.after);
    const bool has_gained = after.Find(setting, setting.after) &&
                            !before.Find(setting, setting.after) && after.jobs <= before.jobs;
    if (after.Find(setting, setting.before) || !(has_lost || has_gained)) continue;
    if (!setting.is_variable) setting.old_value = lost;
    return true;
  }
  return false;
}

bool IsInAJobFile(const Project& project, const std::string& name) {
  if (!HasGitProgram()) return false;
  const Repository& repository = *project.repository;
  Command search = GitCommand(repository.Root(), {"grep", "-z", "-l", "-I", "-F"});
  for (const std::string& spelling : SpellingsOf(name))
    search.arguments.insert(search.arguments.end(), {"-e", spelling});
  const std::string store = repository.PathInTree(project.settings.baselines) + "/";
  const std::vector<std::string> files = Split(RunCaptured(search).output, '\0');
  return std::any_of(files.begin(), files.end(), [&](const std::string& file) {
    return MayBeJobFile(file) && !file.starts_with(store);
  });
}

}  // namespace

Variables OptionsOf(const Suite& suite) {
  Variables options;
  if (suite.cmake.empty()) return options;
  const CacheVariables cache =
      ParseCMakeCache(TryReadFile(suite.build_dir / "CMakeCache.txt").value_or(""));
  for (const auto& [name, entry] : cache) {
    const bool is_of_project =
        MatchesFilter(entry.type, "BOOL:STRING:UNINITIALIZED") && IsUtf8(name) &&
        entry.value.find('/') == std::string::npos &&
        (entry.type == "BOOL" || !cache.contains(name + "-ADVANCED")) &&
        !MatchesFilter(name,
                       "CMAKE_*:CPACK_*:CTEST_*:FETCHCONTENT_*:PEAKGATE_*:BUILD_TESTING:BUILD_"
                       "GMOCK:INSTALL_GTEST:GTEST_*:gtest_*:gmock_*");
    if (is_of_project || MatchesFilter(name, kOptionsOfCMake))
      options[name] = ShownValue(name, entry.value);
  }
  return options;
}

SettingChanges SettingsChangedSince(const Project& project, const Baseline& baseline,
                                    const RecordedBaseline& record, const Variables& variables) {
  SettingChanges changes;
  if (IsImported(record.figures)) return changes;
  std::vector<ChangedSetting> settings = DifferencesOf(
      record.environment.variables, TuningVariables(variables), /*are_variables=*/true);
  const Variables declared = DeclaredVariables(project.suite);
  std::erase_if(settings,
                [&](const ChangedSetting& setting) { return declared.contains(setting.name); });
  if (!record.environment.options.empty()) {
    const Variables today = Remember(project, "options", [&] { return OptionsOf(project.suite); });
    const auto options = DifferencesOf(record.environment.options, today, /*are_variables=*/false);
    settings.insert(settings.end(), options.begin(), options.end());
  }
  const auto changed = settings.empty() ? nullptr : FilesChangedSince(project, baseline.commit);
  for (ChangedSetting& setting : settings) {
    const std::string question =
        fmt::format("{} {} {} {}", setting.name, baseline.commit, setting.before.value_or("?"),
                    setting.after.value_or("?"));
    const auto traced = Remember(project, "traced " + question, [&] {
      return changed && TraceToJobFile(*changed, setting) ? std::optional(setting) : std::nullopt;
    });
    // Threads and flags that no file names have come from the machine, and are no matrix.
    const bool is_unnamed = !traced &&
                            (setting.is_variable || setting.name.starts_with("CMAKE_")) &&
                            !Remember(project, "named " + setting.name,
                                      [&] { return IsInAJobFile(project, setting.name); });
    if (traced) {
      changes.of_project.push_back(*traced);
    } else if (is_unnamed && setting.is_variable && IsRecordedHere(project, baseline)) {
      changes.of_project.push_back(setting);
    } else if (!is_unnamed && (setting.is_variable || (setting.before && setting.after))) {
      changes.of_job.push_back(setting);
    }
  }
  return changes;
}

std::vector<ChangedSetting> DefaultsChangedSince(const Project& project, const std::string& commit,
                                                 const Suite& rebuilt) {
  std::vector<ChangedSetting> settings =
      DifferencesOf(TuningVariables(DeclaredVariables(rebuilt)),
                    TuningVariables(DeclaredVariables(project.suite)), /*are_variables=*/true);
  const auto changed = FilesChangedSince(project, commit);
  if (!changed || !changed->HasBuildFile()) return settings;
  for (const ChangedSetting& option :
       DifferencesOf(OptionsOf(rebuilt), OptionsOf(project.suite), /*are_variables=*/false)) {
    if (option.before && option.after) settings.push_back(option);
  }
  return settings;
}

Variables WithOldValues(Variables variables, const std::vector<ChangedSetting>& settings) {
  for (const ChangedSetting& setting : settings) {
    if (!setting.is_variable) continue;
    variables.erase(setting.name);
    if (setting.old_value) variables[setting.name] = *setting.old_value;
  }
  return variables;
}

}  // namespace peakgate

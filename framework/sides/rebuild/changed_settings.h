#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/project/project.h"

namespace peakgate {

// CMake options and tuning variables that were not always what they are today.

struct ChangedSetting {
  std::string name;
  bool is_variable = false;
  std::optional<std::string> before;  // without secrets; nothing where it was not set
  std::optional<std::string> after;
  // To build or run with. Nothing leaves it unset.
  std::optional<std::string> old_value;
};

// Those that could change the code, without secrets. None for a project without CMake.
Variables OptionsOf(const Suite& suite);

struct SettingChanges {
  std::vector<ChangedSetting> of_project;  // the old side gets the earlier value
  std::vector<ChangedSetting> of_job;      // it always passes its own, as in a matrix
};

// Against the record, which is the commit's or an earlier one's. `variables` are today's.
SettingChanges SettingsChangedSince(const Project& project, const Baseline& baseline,
                                    const RecordedBaseline& record, const Variables& variables);

// Where a rebuilt commit's own default, preset or ENVIRONMENT is not today's.
std::vector<ChangedSetting> DefaultsChangedSince(const Project& project, const std::string& commit,
                                                 const Suite& rebuilt);

Variables WithOldValues(Variables variables, const std::vector<ChangedSetting>& settings);

}  // namespace peakgate

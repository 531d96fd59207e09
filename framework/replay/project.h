#pragma once

#include <memory>
#include <optional>
#include <string>

#include "baselines/lookup.h"
#include "baselines/repository.h"
#include "hardware/fingerprint.h"
#include "settings/settings.h"
#include "settings/suite.h"

namespace peakgate {

// A suite with all that surrounds it.
struct Project {
  Suite suite;
  std::unique_ptr<Repository> repository;  // null when there is none, or it cannot be opened
  std::string repository_fault;            // why it cannot be opened
  Settings settings;
  Fingerprint fingerprint;
};

// Throws Error for a bad setting.
Project OpenProject(const Suite& suite);

BaselineQuery QueryFor(const Project& project);
Lookup FindBaseline(const Project& project, const std::string& key);
// The same from the records alone, whatever base revision is set.
std::optional<Baseline> FindRecorded(const Project& project, const std::string& key);

// "1a2b3c4d5e"
std::string ShortCommit(const std::string& commit);

// The command that accepts HEAD as the baseline, ready to paste.
std::string RecordCommand(const Suite& suite);

}  // namespace peakgate

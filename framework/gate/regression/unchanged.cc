#include "gate/regression/unchanged.h"

#include <fmt/format.h>

#include "core/system/error.h"
#include "gate/regression/inputs.h"
#include "gate/regression/shared_packages.h"
#include "sides/old_side.h"
#include "sides/snapshot/manifest.h"

namespace peakgate {
namespace {

std::string DriverOf(const Assertion& assertion) {
  return assertion.gpu ? DescribeDriver(*assertion.gpu) : "";
}

// A base revision has no record of its own, but may build into the recorded program.
bool BaseIsAsRecorded(const Assertion& assertion, const Baseline& base,
                      const RecordedBaseline& record) {
  const Project& project = assertion.project;
  const auto source_hash = [&](const std::string& commit) {
    return Remember(project, "sources of " + commit, [&] {
      return project.repository->HasCommit(commit)
                 ? project.repository->SourceHash(commit, project.settings.baselines)
                 : "";
    });
  };
  if (source_hash(base.commit) == source_hash(record.commit)) return true;
  const OldSide old_side = ChooseOldSide(project, base, assertion.progress);
  if (!old_side.program) return false;
  Command start = assertion.subject->AsStarted();
  const Suite& suite = old_side.program->suite;
  const Command own = CommandFor(*old_side.program, project.suite, start);
  // It is not run, so its variables may go on naming today's folders.
  if (HashOfSettings(suite) != HashOfSettings(project.suite)) return false;
  start.arguments = own.arguments;
  start.directory = own.directory;
  return HashInputs(project, suite, start, *record.inputs, DriverOf(assertion)) ==
         record.figures.inputs;
}

}  // namespace

bool IsAsRecorded(const Project& project, const Command& start, const RecordedBaseline& record,
                  const std::string& gpu_driver) {
  const Settings& settings = project.settings;
  // Without replay, the machine is judged along with the code.
  const bool judges_machine = !settings.replay || settings.fail_on.contains(FailOn::kDrift);
  // On other hardware, the same program may load other code.
  return settings.skip_unchanged && !judges_machine && record.inputs &&
         record.fingerprint.id == project.fingerprint.id &&
         HashInputs(project, project.suite, start, *record.inputs, gpu_driver) ==
             record.figures.inputs &&
         CanTrace();
}

std::optional<RecordedBaseline> RecordIfUnchanged(const Assertion& assertion,
                                                  const Baseline& baseline) {
  const Project& project = assertion.project;
  std::optional<RecordedBaseline> record = baseline.record;
  try {
    if (!record && project.settings.skip_unchanged) {
      record = FindRecorded(project, assertion.name.key).value_or(Baseline()).record;
    }
  } catch (const Error&) {
    return std::nullopt;  // a base revision is judged without the records
  }
  const bool is_unchanged =
      record &&
      IsAsRecorded(project, assertion.subject->AsStarted(), *record, DriverOf(assertion)) &&
      (baseline.record ? !baseline.base.empty() || !record->figures.unaccepted
                       : BaseIsAsRecorded(assertion, baseline, *record));
  // The same files beside another lock file are those of an environment that was not updated.
  return is_unchanged && LockChangesSince(project, baseline.commit).empty() ? record : std::nullopt;
}

void NoteUnchanged(Assertion& assertion, const Baseline& baseline, const RecordedBaseline& record) {
  if (assertion.test != nullptr) assertion.test->CallUntimed();
  assertion.evidence.baselines.push_back({.baseline = baseline, .unchanged = record});
  assertion.inputs =
      ProjectFilesIn(*record.inputs, assertion.project.suite, assertion.subject->AsStarted());
}

void RecordInputs(Assertion& assertion) {
  const Project& project = assertion.project;
  RecordedWorkload& recorded = *assertion.recorded;
  const Command start = assertion.subject->AsStarted();
  const std::optional<InputList> inputs =
      ListInputs(project, start, assertion.files, recorded.libraries);
  if (!inputs) return;
  recorded.figures.inputs = HashInputs(project, project.suite, start, *inputs, DriverOf(assertion));
  recorded.inputs = *inputs;
}

}  // namespace peakgate

#pragma once

#include <optional>

#include "gate/assertion.h"

// A workload that cannot have changed is not timed. Any doubt means measuring.
namespace peakgate {

// Whether the settings let it pass untimed, and all that it depends on is as it was recorded.
// `start` is how today's program is started.
bool IsAsRecorded(const Project& project, const Command& start, const RecordedBaseline& record,
                  const std::string& gpu_driver);

// The record that both today's workload and the baseline's are provably the same as, if any.
std::optional<RecordedBaseline> RecordIfUnchanged(const Assertion& assertion,
                                                  const Baseline& baseline);

// Adds that to the evidence.
void NoteUnchanged(Assertion& assertion, const Baseline& baseline, const RecordedBaseline& record);

// Adds to what the assertion has recorded.
void RecordInputs(Assertion& assertion);

}  // namespace peakgate

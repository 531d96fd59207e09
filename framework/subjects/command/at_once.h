#pragma once

#include <array>

#include "subjects/command/command_runner.h"

// Two sides of a harness, at once on one CPU. Each has a clock that stops while the other runs.
namespace peakgate {

// Whether that clock would hide nothing of a side that ran so alone.
bool MayRunAtOnce(const CommandRun& alone, const Side& side);

// Throws WorkerFault.
std::array<CommandRunner::Run, 2> RunAtOnce(const std::array<CommandRunner*, 2>& runners,
                                            const FigureSource& source);

}  // namespace peakgate

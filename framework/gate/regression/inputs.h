#pragma once

#include <optional>
#include <set>
#include <string>

#include "core/system/process.h"
#include "observe/tracer/file_use.h"
#include "store/project/project.h"

// All that a workload's code and data depend on. A program that is the same, and finds the same in
// all that it looked at last time, does the same again.
namespace peakgate {

// From what its processes did while they were recorded. Nothing where some of it cannot be known.
std::optional<InputList> ListInputs(const Project& project, const Command& start,
                                    const FileUse& use, const LoadedLibraries& loaded);

// Those of its files that lie in the project's folders.
std::set<fs::path> ProjectFilesIn(const InputList& inputs, const Suite& suite,
                                  const Command& start);

// Of these inputs as they are now, with the program, its libraries and arguments, and the drivers.
// `suite` gives the project's folders. Empty where one of them cannot be read.
std::string HashInputs(const Project& project, const Suite& suite, const Command& start,
                       const InputList& inputs, const std::string& gpu_driver);

}  // namespace peakgate

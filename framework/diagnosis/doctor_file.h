#pragma once

#include <string>
#include <string_view>

#include "core/results/result.h"
#include "diagnosis/facts.h"
#include "diagnosis/platform.h"
#include "store/records/environment.h"

// The output of `peakgate doctor --json`. Keys are only ever added to a format.
namespace peakgate {

inline constexpr int kDoctorFormat = 1;

// `program` is the suite's or the file's name, or empty.
std::string FormatDoctorFile(const std::string& program, const Facts& facts,
                             const Environment& environment,
                             const std::vector<ResultFinding>& findings);

// From a doctor's file or a record. Throws Error, naming the file and the cause, for anything else.
Platform ParsePlatform(std::string_view text, const fs::path& file);

}  // namespace peakgate

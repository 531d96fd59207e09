#pragma once

#include <set>
#include <string>
#include "core/settings/suite.h"
#include "core/system/process.h"

namespace peakgate {

std::set<std::string> ListGoogleTests(const Suite& suite, const Command& start);

}  // namespace peakgate

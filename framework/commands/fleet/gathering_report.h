#pragma once

#include <string>

#include "commands/fleet/gathering.h"

namespace peakgate::fleet {

// The verdict, the nodes that fall short, those without a complete result, notes, then the groups.
// Nodes with the same faults share one entry.
std::string SurveyAsText(const Survey& survey);

std::string SurveyAsJson(const Survey& survey);

}  // namespace peakgate::fleet

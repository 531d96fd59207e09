#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace peakgate {

struct PrintedUnit {
  std::string text;             // as it is printed: "MB/s"
  std::string name;             // without its prefixes: "B/s"
  double scale = 1;             // from the first to the second
  std::string dimension;        // "time", "time of a byte", "bytes"; empty where there is no unit
  std::optional<bool> is_rate;  // set for a time, and for something in a time
};

// The one at the start of what follows a number or, if that is empty, in the label before it.
PrintedUnit UnitAround(std::string_view before, std::string_view after);

// Nothing for a word that is no unit of time.
std::optional<double> SecondsIn(std::string_view unit);

}  // namespace peakgate

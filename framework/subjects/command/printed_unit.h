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

// The one at the start of the text that follows a number.
PrintedUnit UnitAfter(std::string_view text);

// The one in the label before it: "ms/step: ", "time (ms) = ". A bare word there is seldom a unit.
PrintedUnit UnitBefore(std::string_view text);

// Nothing for a word that is no unit of time.
std::optional<double> SecondsIn(std::string_view unit);

}  // namespace peakgate

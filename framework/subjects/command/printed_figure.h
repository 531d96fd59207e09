#pragma once

#include <cstddef>
#include <string_view>

#include "subjects/command/figure.h"

// Numbers and units as people print them: "1,399.05", "1.2e6", "1.6 GB/s", "1m30s", "ms/step: 12".
namespace peakgate {

// What a pattern has captured. It may be only a part of the number.
struct CapturedFigure {
  std::string_view line;
  std::size_t begin = 0;
  std::size_t end = 0;
  bool is_rate = false;  // as the user has declared it; a unit such as ns/op outranks that
  std::string_view pattern;
};

RunFigure ReadPrintedFigure(const CapturedFigure& captured);

}  // namespace peakgate

#pragma once

#include <peakgate/peakgate.h>

#include <string>

namespace peakgate::kernels {

// On Zen 3, whose shares are measured, a kernel must keep most of its own. Other CPUs get more
// room.
inline double RequiredShare(double on_zen3, double elsewhere) {
  const std::string& cpu = ThisMachine().cpu_model;
  return cpu.starts_with("AMD") && cpu.find("family 25, model 1)") != std::string::npos ? on_zen3
                                                                                        : elsewhere;
}

}  // namespace peakgate::kernels

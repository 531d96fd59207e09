#pragma once

#include <span>

#include "machine/cpu/probe_loops.h"
#include "peakgate/machine.h"

namespace peakgate {

// Dot products of 8-bit integers or of bf16, which sum into wider lanes. A CPU may have several
// ways to make them, apart from the width of its vectors.
struct DotLoop {
  Precision precision = Precision::kInt8;
  Unit unit = Unit::kVector;
  bool (*is_usable)() = nullptr;
  ComputeLoop loop;  // its factor and addend are small whole numbers
};

// All for this architecture.
std::span<const DotLoop> DotLoops();

}  // namespace peakgate

#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "peakgate/workload.h"

namespace peakgate {

// How the cost of a call may grow with its size, at most.
enum class Complexity { kConstant, kLogN, kLinear, kNLogN, kQuadratic, kCubic };

// One workload at several sizes. Nothing runs until an assertion takes it.
class Sweep {
 public:
  // Calls `make` once for each size, unless the sizes are at fault. They must rise. The workloads
  // live side by side, so each needs its own data, or data that is large enough for all.
  Sweep(const std::vector<std::int64_t>& sizes, const std::function<Workload(std::int64_t)>& make);

  const std::vector<Workload>& workloads() const { return workloads_; }
  // What is wrong with the sizes, for an assertion to fail with; or empty.
  const std::string& fault() const { return fault_; }

 private:
  std::vector<Workload> workloads_;
  std::string fault_;
};

}  // namespace peakgate

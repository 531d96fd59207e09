#pragma once

#include <map>
#include <string>
#include <vector>

#include "plan.h"
#include "scratch_consumer.h"

namespace peakgate::accuracy {

// Two usual gates over Google Benchmark. Each verdict gets at least `seconds` of wall time.
class Rivals {
 public:
  // Stores the baseline's number for each workload that the plan gives to the 10% rule.
  Rivals(const ScratchConsumer& consumer, const std::vector<Trial>& plan);

  // Fails when the median is 10% over the stored number.
  Trial JudgeByStoredNumber(Trial trial, double seconds) const;

  // compare.py starts slowly, so trials are measured one by one and judged together. A trial fails
  // when the U test gives p < 0.05 and the median is over 5% slower, or over the case's tolerance.
  void MeasureForComparePy(Trial trial, double seconds);
  std::size_t waiting() const { return waiting_.size(); }
  std::vector<Trial> JudgeByComparePy();

  struct Repetition {
    double real_ns = 0;
    double cpu_ns = 0;
  };
  using Run = std::vector<Repetition>;

 private:
  struct Measured {
    Trial trial;
    Run old_side;
    Run new_side;
  };

  // Adds the wall time to the trial's.
  Run Measure(const std::string& variant, double seconds, Trial& trial) const;

  const ScratchConsumer* consumer_;
  std::map<std::string, double> stored_seconds_;
  std::vector<Measured> waiting_;
};

}  // namespace peakgate::accuracy

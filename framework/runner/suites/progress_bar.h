#pragma once

#include <cstddef>
#include <string>

#include "base/clock.h"

namespace peakgate {

// "[#####---------------] 250 of 1000 tests, 1 failed, about 1 min 30 s left"
std::string DescribeProgress(std::size_t done, std::size_t total, std::size_t failed,
                             Seconds elapsed);

// On a terminal, one line of the error output that is drawn over. In a log, a line now and then.
class ProgressBar {
 public:
  explicit ProgressBar(std::size_t total) : total_(total) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { Erase(); }

  void Advance(std::size_t tests, bool failed);
  // Prints above the bar.
  void Print(const std::string& text);

 private:
  void Erase();

  std::size_t total_;
  std::size_t done_ = 0;
  std::size_t failed_ = 0;
  Stopwatch stopwatch_{RealClock()};
  Seconds drawn_at_{};
  bool is_on_screen_ = false;
};

}  // namespace peakgate

#pragma once

#include <thread>
#include <vector>

namespace peakgate {

// They spin while it lives, on the CPUs of the thread that makes it.
class BusyThreads {
 public:
  explicit BusyThreads(int count) {
    for (int i = 0; i < count; ++i) {
      threads_.emplace_back([](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
        }
      });
    }
  }

 private:
  std::vector<std::jthread> threads_;
};

}  // namespace peakgate

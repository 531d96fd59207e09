#include "cpu/parallel.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <future>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace peakgate::kernels {
namespace {

// It lives on between calls, and so keeps its packing buffers.
class Worker {
 public:
  std::future<void> Start(std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    next_ = std::packaged_task<void()>(std::move(task));
    wake_.notify_one();
    return next_.get_future();
  }

  ~Worker() {
    {
      const std::lock_guard lock(mutex_);
      done_ = true;
    }
    wake_.notify_one();
    thread_.join();
  }

 private:
  void Serve() {
    while (true) {
      std::unique_lock lock(mutex_);
      wake_.wait(lock, [&] { return done_ || next_.valid(); });
      if (done_) return;
      std::packaged_task<void()> task = std::exchange(next_, {});
      lock.unlock();
      task();
    }
  }

  std::mutex mutex_;
  std::condition_variable wake_;
  std::packaged_task<void()> next_;
  bool done_ = false;
  std::thread thread_{[this] { Serve(); }};
};

}  // namespace

void RunOnThreads(int threads, const std::function<void(int)>& task) {
  if (threads < 1) {
    throw std::invalid_argument("a kernel needs at least 1 thread, not " + std::to_string(threads));
  }
  if (threads == 1) return task(0);
  thread_local std::vector<std::unique_ptr<Worker>> workers;
  const auto others = static_cast<std::size_t>(threads - 1);
  while (workers.size() < others) workers.push_back(std::make_unique<Worker>());

  std::vector<std::future<void>> results;
  results.reserve(others);
  std::exception_ptr failure;
  try {
    for (int i = 1; i < threads; ++i) {
      results.push_back(workers[i - 1]->Start([&task, i] { task(i); }));
    }
    task(0);
  } catch (...) {
    failure = std::current_exception();
  }
  // All must end before any failure unwinds what they use.
  for (const std::future<void>& result : results) result.wait();
  if (failure) std::rethrow_exception(failure);
  for (std::future<void>& result : results) result.get();
}

Range PartOf(std::size_t total, std::size_t granule, int part, int parts) {
  const std::size_t granules = (total + granule - 1) / granule;
  const auto edge = [&](int i) { return std::min(total, granules * i / parts * granule); };
  return {edge(part), edge(part + 1) - edge(part)};
}

}  // namespace peakgate::kernels

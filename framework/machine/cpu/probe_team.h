#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

namespace peakgate {

// What each thread of a probe does in one run.
class ProbeJob {
 public:
  virtual ~ProbeJob() = default;
  virtual void Prepare(int thread) = 0;   // untimed
  virtual void Work(int thread) = 0;      // one piece; all are alike
  virtual void Finish(int /*thread*/) {}  // untimed
};

// In seconds.
struct ThreadTime {
  double running = 0;  // for all pieces, had it never lost its CPU
  double best_piece = 0;
};

// From the times of its pieces, which it reorders.
ThreadTime TimeOfPieces(std::span<double> pieces);

struct TeamTime {
  double wall = 0;  // from the first thread's start to the last one's end
  std::vector<ThreadTime> threads;

  double LongestRunning() const;
  // The share of the wall time that no thread's work accounts for.
  double Starved() const { return 1 - LongestRunning() / wall; }
};

// So short that most of them escape a busy machine's scheduler.
int PiecesFor(double seconds);

// Threads spread over the physical cores, asleep between runs. A team of one is the caller.
class ProbeTeam {
 public:
  // Throws Error for a size below 1 or above the most CPUs that Linux supports.
  explicit ProbeTeam(int size);
  ProbeTeam(const ProbeTeam&) = delete;
  ProbeTeam& operator=(const ProbeTeam&) = delete;
  ~ProbeTeam();

  int size() const { return size_; }

  TeamTime Time(ProbeJob& job, int pieces);

 private:
  using Clock = std::chrono::steady_clock;

  void Serve(int thread);
  void WorkOn(ProbeJob& job, int thread);
  void Dismiss();

  int size_;
  std::mutex mutex_;
  std::condition_variable started_;
  std::condition_variable finished_;
  ProbeJob* job_ = nullptr;  // null dismisses the threads
  std::uint64_t round_ = 0;
  int working_ = 0;
  std::atomic<int> preparing_ = 0;
  int pieces_ = 0;
  std::vector<ThreadTime> times_;
  Clock::time_point first_start_;
  Clock::time_point last_end_;
  std::vector<std::thread> threads_;
};

}  // namespace peakgate

#include "machine/cpu/probe_team.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <system_error>
#include <utility>

#include "base/affinity.h"
#include "core/system/error.h"
#include "machine/cpu/facts.h"
#include "machine/cpu/probe.h"

namespace peakgate {
namespace {

constexpr int kMostPieces = 256;

double SecondsOf(std::chrono::duration<double> time) { return std::max(time.count(), 1e-9); }

}  // namespace

ThreadTime TimeOfPieces(std::span<double> pieces) {
  std::sort(pieces.begin(), pieces.end());
  // A shared core or cache slows a piece by less than this, and a lost time slice by far more.
  const double longest = 3 * pieces[pieces.size() / 4] + 50e-6;
  const auto end = std::upper_bound(pieces.begin(), pieces.end(), longest);
  const double mean = std::accumulate(pieces.begin(), end, 0.0) / (end - pieces.begin());
  return {mean * static_cast<double>(pieces.size()), pieces.front()};
}

double TeamTime::LongestRunning() const {
  double longest = 0;
  for (const ThreadTime& thread : threads) longest = std::max(longest, thread.running);
  return longest;
}

int PiecesFor(double seconds) {
  return static_cast<int>(std::clamp<double>(seconds / 100e-6, 4, kMostPieces));
}

ProbeTeam::ProbeTeam(int size) : size_(size) {
  constexpr int kMaxSize = 8192;
  if (size < 1 || size > kMaxSize) {
    throw Error("A probe takes 1 to {} cores, not {}.", kMaxSize, size);
  }
  if (size == 1) return;
  const std::vector<CpuList> places = SpreadThreads(TheseHardwareFacts().topology, size);
  try {
    for (int thread = 0; thread < size; ++thread) {
      threads_.emplace_back([this, thread, place = places[thread]] {
        ::pthread_setname_np(::pthread_self(), kProbeThreadName);
        SetThreadAffinity(place);  // if refused, the scheduler places the thread
        Serve(thread);
      });
    }
  } catch (const std::system_error& error) {
    Dismiss();
    throw Error("Cannot start {} probe threads: {}. Raise the limit on processes.", size,
                error.what());
  }
}

ProbeTeam::~ProbeTeam() { Dismiss(); }

TeamTime ProbeTeam::Time(ProbeJob& job, int pieces) {
  std::unique_lock lock(mutex_);
  pieces_ = std::min(pieces, kMostPieces);
  times_.assign(static_cast<std::size_t>(size_), {});
  preparing_ = size_;
  first_start_ = Clock::time_point::max();
  last_end_ = Clock::time_point::min();
  if (size_ == 1) {
    lock.unlock();
    WorkOn(job, 0);
  } else {
    job_ = &job;
    working_ = size_;
    ++round_;
    started_.notify_all();
    finished_.wait(lock, [&] { return working_ == 0; });
  }
  return {SecondsOf(last_end_ - first_start_), times_};
}

void ProbeTeam::WorkOn(ProbeJob& job, int thread) {
  std::array<double, kMostPieces> storage{};
  const std::span pieces = std::span(storage).first(static_cast<std::size_t>(pieces_));
  job.Prepare(thread);
  // Waking from sleep takes too long to be timed, so the threads line up awake. To yield at once
  // would hand a busy neighbour the rest of this thread's time slice.
  --preparing_;
  for (const auto arrival = Clock::now(); preparing_ > 0;) {
    if (Clock::now() - arrival > std::chrono::microseconds(300)) std::this_thread::yield();
  }
  const Clock::time_point start = Clock::now();
  Clock::time_point end = start;
  for (double& piece : pieces) {
    job.Work(thread);
    const Clock::time_point now = Clock::now();
    piece = SecondsOf(now - std::exchange(end, now));
  }
  job.Finish(thread);

  const std::lock_guard lock(mutex_);
  times_[thread] = TimeOfPieces(pieces);
  first_start_ = std::min(first_start_, start);
  last_end_ = std::max(last_end_, end);
}

void ProbeTeam::Serve(int thread) {
  std::unique_lock lock(mutex_);
  for (std::uint64_t served = 0;; served = round_) {
    started_.wait(lock, [&] { return round_ != served; });
    ProbeJob* const job = job_;
    if (job == nullptr) return;
    lock.unlock();
    WorkOn(*job, thread);
    lock.lock();
    if (--working_ == 0) finished_.notify_one();
  }
}

void ProbeTeam::Dismiss() {
  {
    const std::lock_guard lock(mutex_);
    job_ = nullptr;
    ++round_;
  }
  started_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

}  // namespace peakgate

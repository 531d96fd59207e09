#pragma once

#include <semaphore.h>

#include <thread>

#include "engine.h"

// A thread that lasts across calls, as a pool's does.
class SecondThread {
 public:
  static constexpr int kSteps = 1000000;

  SecondThread() {
    ::sem_init(&start_, 0, 0);
    ::sem_init(&done_, 0, 0);
    thread_ = std::thread([this] {
      for (Await(start_); !ending_; Await(start_)) {
        EngineSpin(kSteps);
        ::sem_post(&done_);
      }
    });
  }
  ~SecondThread() {
    ending_ = true;
    ::sem_post(&start_);
    thread_.join();
  }

  void SpinOnBoth() {
    ::sem_post(&start_);
    EngineSpin(kSteps);
    Await(done_);
  }

 private:
  static void Await(sem_t& signal) {
    while (::sem_wait(&signal) != 0) std::this_thread::yield();
  }

  sem_t start_{};
  sem_t done_{};
  bool ending_ = false;
  std::thread thread_;
};

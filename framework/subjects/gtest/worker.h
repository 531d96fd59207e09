#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "core/system/process.h"
#include "protocol/replay.h"
#include "subjects/fair_start.h"
#include "subjects/gtest/fork_server.h"
#include "subjects/worker_fault.h"

namespace peakgate {

// What else is known of one sample.
struct Turn {
  double whole_seconds = 0;  // these three as in Samples
  double wait = 0;
  double host_seconds = 0;
  bool throttled = false;  // its GPU
  double work = 0;         // its CPU time; 0 where threads spin while they wait
};

// A process that has reached its workload. It takes no CPU time except while it follows an order,
// unless WhyAlone says so.
class Worker {
 public:
  virtual ~Worker() = default;
  virtual const Ready& ready() const = 0;
  // One sample for each repeat.
  virtual std::vector<double> Run(const Order& order) = 0;
  // Of the last order.
  virtual Turn turn(std::size_t repeat) const = 0;
  // So far, with its warm-up.
  virtual std::uint64_t calls() const = 0;
  // Its memory that no file stands behind; 0 where unknown.
  virtual double OwnBytes() const = 0;
  // Where its time goes, as EncodeTrace gives it.
  virtual std::string Trace(Seconds /*duration*/) { return ""; }
  // Has it call the workload while `watch` runs, which gets its process.
  virtual void CallDuring(const std::function<void(pid_t)>& /*watch*/) {}
  // Why no other worker may live beside it, as a clause; empty when one may.
  virtual std::string WhyAlone() const { return ""; }
};

using StartWorker = std::function<std::unique_ptr<Worker>(const Assignment&)>;

struct WorkerLaunch {
  std::string side;  // "old" or "new"
  Command command;
  Seconds patience{};                  // silence beyond the expected time that counts as a hang
  Seconds set_up_time{};               // expected, the first calls included
  std::function<Seconds()> time_left;  // if set, no wait outlasts it
  std::shared_ptr<ForkServer> server;  // if set, the worker is a copy of it, which runs `test`
  std::string test;
  Tracer* tracer = nullptr;  // for a trial run, whose command it follows
  std::shared_ptr<const FileUse> files =
      std::make_shared<FileUse>();  // otherwise, what that run used
  std::string why_alone;            // see Worker::WhyAlone
  // The test process holds the same set-up. A worker that meets its files never tears them down,
  // and is a Collision if it fails, or is not ready within this time.
  std::optional<Seconds> patience_beside_test;
};

// One that may still be in its set-up.
class StartingWorker : public Worker {
 public:
  // Throws WorkerFault or Collision.
  virtual void AwaitReady() = 0;
};

// Throws WorkerFault. The worker dies with its owner, and with this process.
std::unique_ptr<StartingWorker> StartWorkerProcess(WorkerLaunch launch, Assignment assignment);

}  // namespace peakgate

#include "subjects/gtest/worker.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "base/affinity.h"
#include "core/system/text.h"
#include "protocol/channel.h"
#include "subjects/gtest/idle_worker.h"
#include "subjects/gtest/memory_room.h"

namespace peakgate {
namespace {

// How much slower than expected a side may be before it counts as hung.
constexpr double kSlownessAllowed = 20;

std::string LastLines(const std::string& output) {
  constexpr std::size_t kLines = 20;
  constexpr std::size_t kLineBytes = 300;
  std::vector<std::string> lines = Split(output, '\n');
  // GoogleTest's own status lines would be taken for this process's.
  std::erase_if(lines, [](const std::string& line) {
    return MatchesPattern(line, "[??????????]*") || line.starts_with("Note: Google Test") ||
           line.starts_with("Running main() from");
  });
  if (lines.size() > kLines) lines.erase(lines.begin(), lines.end() - kLines);
  for (std::string& line : lines) line = Printable(line.substr(0, kLineBytes));
  return Join(lines, "\n");
}

class WorkerProcess final : public StartingWorker {
 public:
  WorkerProcess(WorkerLaunch launch, Assignment assignment, std::pair<Descriptor, Descriptor> ends)
      : launch_(std::move(launch)), channel_(std::move(ends.first)), output_(MakeMemoryFile()) {
    assignment.socket = ends.second.get();
    Start(assignment, std::move(ends.second));
  }
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;

  // Most tests leave nothing behind, and their workers are simply killed.
  ~WorkerProcess() override {
    if (!is_sound_) return;
    const FileUse& files = Files();
    if (!files.LeavesSomething()) return;
    if (launch_.patience_beside_test && !files.shared.empty()) return;
    channel_ = Channel(Descriptor());
    Wake();
    child_->AwaitExit(files.is_known ? Seconds(5) + kSlownessAllowed * launch_.set_up_time
                                     : Seconds(0.1) + launch_.set_up_time);
  }

  void AwaitReady() override {
    try {
      ready_ = Read<Ready>(Await(launch_.set_up_time, "in its set-up or its first calls"));
    } catch (const WorkerFault&) {
      ThrowIfItCollides(Seconds::max());
      throw;
    }
    ThrowIfItCollides(Seconds(0));
    is_set_up_ = is_sound_ = true;
    Quiet();
  }

  const Ready& ready() const override { return ready_; }

  std::string WhyAlone() const override {
    if (!launch_.why_alone.empty()) return launch_.why_alone;
    return idling_ == Idling::kSpinningAndBlocked
               ? "one of its threads busy-waits, and pausing the process would interrupt a system "
                 "call in another"
               : "";
  }

  std::vector<double> Run(const Order& order) override {
    const std::uint64_t calls = (order.slice.lead_in + order.slice.calls) * order.repeats;
    samples_ = Ask(order, ready_.profile.cost * calls);
    calls_ += calls;
    const auto is_usable = [&](const std::vector<double>& all) {
      return std::ssize(all) == order.repeats &&
             std::all_of(all.begin(), all.end(),
                         [](double seconds) { return seconds > 0 && std::isfinite(seconds); });
    };
    if (!is_usable(samples_.seconds) || !is_usable(samples_.whole_seconds))
      Fault(WorkerFault::Kind::kDied, "sent samples that cannot be used");
    return samples_.seconds;
  }

  Turn turn(std::size_t repeat) const override {
    const bool spins = idling_ == Idling::kSpinning || idling_ == Idling::kSpinningAndBlocked;
    return {.whole_seconds = samples_.whole_seconds.at(repeat),
            .wait = samples_.waits.at(repeat),
            .host_seconds = samples_.host_seconds,
            .work = spins ? 0 : samples_.cpu_seconds.at(repeat)};
  }

  std::uint64_t calls() const override { return ready_.calls + calls_; }

  double OwnBytes() const override { return OwnBytesOf(child_->pid()).value_or(0); }

  std::string Trace(Seconds duration) override {
    return Ask({.repeats = 0, .trace_seconds = duration.count()}, duration + ready_.profile.cost)
        .trace;
  }

  void CallDuring(const std::function<void(pid_t)>& watch) override {
    is_sound_ = false;
    const Slice slice{.calls = CallsFor(Seconds(0.01), ready_.profile.cost)};
    channel_.Send(Encode(Order{.slice = slice, .repeats = 0, .until_told = true}));
    Wake();
    watch(child_->pid());
    Ask({}, ready_.profile.cost * slice.calls);
  }

 private:
  const FileUse& Files() const {
    return launch_.tracer == nullptr ? *launch_.files : launch_.tracer->Read();
  }

  void ThrowIfItCollides(Seconds waited) const {
    if (!launch_.patience_beside_test || waited < *launch_.patience_beside_test) return;
    const FileUse& files = Files();
    if (!files.shared.empty())
      throw Collision("each copy of the test uses {}", Printable(*files.shared.begin()));
    // The test process has started it, and the old side would be served by today's code.
    if (launch_.tracer != nullptr && launch_.side == "new" &&
        std::any_of(files.servers.begin(), files.servers.end(), IsOwnedElsewhere)) {
      throw Collision("each copy of the test uses a server that the first one starts");
    }
  }

  // Only spinning threads are worth a signal, which may break the call that another one is in.
  void Quiet() {
    if (launch_.tracer != nullptr) return;  // nothing is timed beside it
    if (!idling_ || idling_ == Idling::kAsleep) idling_ = AwaitIdle(child_->pid());
    is_stopped_ = idling_ == Idling::kAlone || idling_ == Idling::kSpinning;
    if (is_stopped_) child_->Stop();
  }

  void Wake() {
    if (std::exchange(is_stopped_, false)) child_->Resume();
  }

  Samples Ask(const Order& order, Seconds expected) {
    is_sound_ = false;
    channel_.Send(Encode(order));
    Wake();
    auto samples = Read<Samples>(Await(expected, "in the workload"));
    is_sound_ = true;
    Quiet();
    return samples;
  }

  void Start(const Assignment& assignment, Descriptor socket) {
    try {
      if (launch_.server) {
        child_.emplace(launch_.server->Fork({GoogleTestPattern(launch_.test), assignment},
                                            socket.get(), output_.get()));
        return;
      }
      launch_.command.variables[kWorkerVariable] = Encode(assignment);
      const Descriptor no_input = MakeMemoryFile();
      const ScopedAffinity every_cpu(ProcessAffinity());
      child_.emplace(launch_.command, ChildOptions{.input = no_input.get(),
                                                   .output = output_.get(),
                                                   .errors = output_.get(),
                                                   .inherited = socket.get(),
                                                   .own_group = true});
    } catch (const Error& error) {
      Fault(WorkerFault::Kind::kDied, fmt::format("did not start: {}", error.what()));
    }
  }

  std::string Await(Seconds expected, const char* where) {
    // Counted in steps, so that time for which this process was suspended does not count. The steps
    // also notice a dead worker whose own children still hold the socket.
    constexpr Seconds kStep{0.1};
    Seconds limit = launch_.patience + kSlownessAllowed * expected;
    if (launch_.time_left) limit = std::min(limit, launch_.time_left());
    for (Seconds waited{}; waited < limit; waited += kStep) {
      const bool had_exited = waited > Seconds(0) && child_->HasExited();
      if (const std::optional<std::string> line = channel_.Receive(kStep)) return *line;
      if (had_exited) {
        Fault(WorkerFault::Kind::kDied, fmt::format("{} {}", Describe(child_->Wait()), where));
      }
      if (!is_set_up_) ThrowIfItCollides(waited);
      if (channel_.closed()) ::usleep(10000);
    }
    Fault(WorkerFault::Kind::kDied,
          fmt::format("hung {}: no answer in {}", where, FormatSeconds(limit.count())));
  }

  template <typename Reply>
  Reply Read(const std::string& line) const {
    using Kind = WorkerFault::Kind;
    std::string fault = "sent an unexpected message";
    Kind kind = Kind::kDied;
    bool is_out_of_calls = false;
    try {
      const std::string type = TypeOf(line);
      if (type == Reply::kType) return Decode<Reply>(line);
      if (type == Threw::kType) {
        const auto threw = Decode<Threw>(line);
        is_out_of_calls = threw.is_out_of_calls;
        fault = "threw " + threw.text;
      }
      if (type == Absent::kType) {
        const auto absent = Decode<Absent>(line);
        kind = absent.failed ? Kind::kSetUpFailed : Kind::kLacksWorkload;
        fault = absent.failed ? "failed before it reached the workload" : absent.text;
      }
    } catch (const BasicError& error) {
      fault = fmt::format("cannot be replayed: {}", error.what());
    }
    if (is_out_of_calls) throw MoreCallsThanTraced();
    Fault(kind, fault);
  }

  [[noreturn]] void Fault(WorkerFault::Kind kind, const std::string& text) const {
    throw WorkerFault(kind, launch_.side, text, LastLines(ReadMemoryFile(output_)));
  }

  WorkerLaunch launch_;
  Channel channel_;
  Descriptor output_;
  std::optional<Child> child_;
  Ready ready_;
  Samples samples_;  // of the last order
  std::uint64_t calls_ = 0;
  bool is_set_up_ = false;
  bool is_sound_ = false;  // it waits for an order

  std::optional<Idling> idling_;
  bool is_stopped_ = false;
};

}  // namespace

std::unique_ptr<StartingWorker> StartWorkerProcess(WorkerLaunch launch, Assignment assignment) {
  return std::make_unique<WorkerProcess>(std::move(launch), std::move(assignment),
                                         MakeSocketPair());
}

}  // namespace peakgate

#include "runner/launch/test_processes.h"

#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <future>
#include <thread>
#include <utility>

#include "core/system/content_hash.h"
#include "core/system/text.h"
#include "machine/lock/machine_lock.h"
#include "runner/session/session.h"
#include "subjects/suite_command.h"

namespace peakgate {
namespace {

// Ends a test that is out of time. It also ends the conversation with a dead test, whose own
// children may still hold the socket.
class Watchdog {
 public:
  Watchdog(const Child& child, int socket, std::optional<Seconds> timeout)
      : thread_([this, &child, socket, timeout] { Watch(child, socket, timeout); }) {}
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog() { Stop(); }

  // Returns whether it has ended the test.
  bool Stop() {
    if (thread_.joinable()) {
      stop_.set_value();
      thread_.join();
    }
    return timed_out_;
  }

 private:
  void Watch(const Child& child, int socket, std::optional<Seconds> timeout) {
    const Stopwatch stopwatch(RealClock());
    while (stopped_.wait_for(Seconds(0.1)) == std::future_status::timeout) {
      if (child.HasExited()) {
        ::shutdown(socket, SHUT_RDWR);
        return;
      }
      timed_out_ = timeout && stopwatch.Elapsed() > *timeout;
      if (timed_out_) child.Signal(SIGKILL);
    }
  }

  std::promise<void> stop_;
  std::future<void> stopped_ = stop_.get_future();
  bool timed_out_ = false;
  std::thread thread_;
};

// The project is opened while the test program starts.
void OpenProjectEarly(const Suite& suite, ProjectCache& projects) {
  try {
    projects.Open(suite);
  } catch (const BasicError&) {
    // An assertion reports it.
  }
}

}  // namespace

TestProcesses::TestProcesses(const Suite& suite, const LaunchOptions& options,
                             SharedByTests& shared)
    : suite_(&suite),
      options_(options),
      shared_(&shared),
      outcome_file_(suite.build_dir / "peakgate" /
                    fmt::format("outcome-{}-{}", HashText(ThisRunId()), ::getpid())),
      restart_file_(outcome_file_.native() + "-restart") {
  if (options.runs_many) shared.fork_servers.emplace();
}

// A new process, as under ctest: a copy would miss what main and the destructors find.
std::unique_ptr<Child> TestProcesses::Start(const std::string& test, bool replays_ahead,
                                            Descriptor socket) {
  Command command = SuiteCommand(*suite_);
  // Workers get their test's seed, and only those with one seed can be forks of one server.
  constexpr int kSeeds = 99999;
  if (options_.runs_many && !command.variables.contains("GTEST_RANDOM_SEED")) {
    command.arguments.insert(command.arguments.begin() + 1,
                             fmt::format("--gtest_random_seed={}", 1 + ::getpid() % kSeeds));
  }
  command.arguments.push_back(GoogleTestFilterFlag(test));
  command.variables[kOutcomeVariable] = outcome_file_;
  command.variables[kReplayAheadVariable] =
      replays_ahead ? kReplayAheadNow : restart_file_.native();
  command.variables[kLockHeldVariable] = "1";
  command.variables[kOwnToolVariable] = ThisExecutable();
  command.variables[kSessionVariable] = fmt::format("{} {}", kProtocol, socket.get());
  // Outside the terminal's group, a test that read from it would be stopped.
  const Descriptor no_input = options_.runs_many ? MakeMemoryFile() : Descriptor();
  return std::make_unique<Child>(command, ChildOptions{.input = no_input.get(),
                                                       .inherited = socket.get(),
                                                       .own_group = options_.runs_many,
                                                       .ends_descendants = true});
}

TestRun TestProcesses::Run(const std::string& test, bool replays_ahead) {
  auto [ours, theirs] = MakeSocketPair();
  const int socket = ours.get();
  const std::unique_ptr<Child> child = Start(test, replays_ahead, std::move(theirs));
  OpenProjectEarly(*suite_, shared_->projects);
  TestRun run;
  {
    const SurroundingsKeeper keeper;
    Session session(std::move(ours), *shared_);
    Watchdog watchdog(*child, socket, options_.timeout);
    session.Listen();
    ::shutdown(socket, SHUT_RDWR);  // the program waits for this
    child->AwaitExit();
    run.timed_out = watchdog.Stop();
  }
  run.status = child->Wait();
  if (const std::string text = ReadSmallFile(outcome_file_); !text.empty()) {
    run.outcome = Decode<Outcome>(text);
  }
  run.why_again = ReadSmallFile(restart_file_);
  fs::remove(outcome_file_);
  fs::remove(restart_file_);
  return run;
}

}  // namespace peakgate

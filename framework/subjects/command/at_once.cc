#include "subjects/command/at_once.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <future>
#include <thread>
#include <utility>

#include "observe/preloading.h"

namespace peakgate {
namespace {

// Holds the side that reaches its first benchmark first, since a harness's start may take any time.
class StartingLine {
 public:
  explicit StartingLine(const FigureSource& source) : source_(&source) {}

  void Watch(const RunningCommand& command, bool& has_arrived) {
    if (has_arrived || !source_->RowUnderWay(command.output())) {
      return std::this_thread::sleep_for(Seconds(has_arrived ? 0.005 : 0.001));
    }
    Arrive(has_arrived);
    if (arrivals_ == 2) return;
    ::kill(-command.root, SIGSTOP);
    arrivals_.wait(1);
    ::kill(-command.root, SIGCONT);
  }

  void Arrive(bool& has_arrived) {
    if (std::exchange(has_arrived, true)) return;
    ++arrivals_;
    arrivals_.notify_all();
  }

 private:
  const FigureSource* source_;
  std::atomic<int> arrivals_ = 0;
};

}  // namespace

bool MayRunAtOnce(const CommandRun& alone, const Side& side) {
  constexpr double kMostBlocks = 20;  // a start has a few
  if (!side.files || !side.files->is_known || OwnLibrary(kClockLibrary).empty()) return false;
  const FileUse& use = *side.files;
  const auto is_libc = [](const fs::path& file) {
    return file.filename().native().starts_with("libc.") ||
           file.filename().native().starts_with("libc-");
  };
  return use.programs.size() == 1 && !use.has_connected && use.shared.empty() &&
         std::any_of(use.libraries.begin(), use.libraries.end(), is_libc) &&
         alone.blocks <= kMostBlocks && alone.cpu < 1.05 * alone.wall;
}

std::array<CommandRunner::Run, 2> RunAtOnce(const std::array<CommandRunner*, 2>& runners,
                                            const FigureSource& source) {
  const int cpu = ::sched_getcpu();
  StartingLine line(source);
  const auto run = [&](CommandRunner* runner) {
    bool has_arrived = false;
    try {
      CommandRunner::Run measured = runner->MeasureOn(
          cpu, [&](const RunningCommand& command) { line.Watch(command, has_arrived); });
      line.Arrive(has_arrived);
      return measured;
    } catch (...) {
      line.Arrive(has_arrived);
      throw;
    }
  };
  std::future<CommandRunner::Run> first = std::async(std::launch::async, run, runners[0]);
  std::future<CommandRunner::Run> second = std::async(std::launch::async, run, runners[1]);
  return {first.get(), second.get()};
}

}  // namespace peakgate

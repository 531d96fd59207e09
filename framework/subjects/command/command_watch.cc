#include "subjects/command/command_watch.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "core/system/files.h"
#include "core/system/text.h"

namespace peakgate {
namespace {

constexpr int kPipeBytes = 1 << 20;

PipeEnds MakeLargePipe() {
  PipeEnds pipe = MakePipe();
  ::fcntl(pipe.reader.get(), F_SETFL, O_NONBLOCK);
  ::fcntl(pipe.reader.get(), F_SETPIPE_SZ, kPipeBytes);
  return pipe;
}

// A pipe where the system has none.
PipeEnds MakeTerminal() {
  PipeEnds ends{Descriptor(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK))};
  std::array<char, 64> name{};
  if (ends.reader && ::unlockpt(ends.reader.get()) == 0 &&
      ::ptsname_r(ends.reader.get(), name.data(), name.size()) == 0)
    ends.writer = Descriptor(::open(name.data(), O_WRONLY | O_NOCTTY | O_CLOEXEC));
  return ends.writer ? std::move(ends) : MakeLargePipe();
}

}  // namespace

CommandWatch::CommandWatch(Seconds patience, bool keeps_output, bool is_terminal)
    : patience_(patience),
      keeps_output_(keeps_output),
      kept_(is_terminal ? MakeTerminal() : MakeLargePipe()),
      dropped_(MakeLargePipe()),
      stop_(MakePipe()),
      nowhere_(::open("/dev/null", O_WRONLY | O_CLOEXEC)),
      thread_([this] { Watch(); }) {}

std::string CommandWatch::Stop() {
  if (!thread_.joinable()) return why_;
  WriteAll(stop_.writer.get(), "x");
  thread_.join();
  Drain();
  return why_;
}

std::string CommandWatch::TextSoFar() {
  const std::scoped_lock lock(mutex_);
  return text_.size() < kPipeBytes ? text_ : "";
}

// As much as the pipes can hold. Returns how many bytes that was.
std::size_t CommandWatch::Drain() {
  constexpr std::size_t kLastErrorBytes = 64 << 10;
  std::array<char, 64 << 10> block;
  std::size_t bytes = 0;
  for (ssize_t count = 0; bytes < kPipeBytes &&
                          (count = ::read(kept_.reader.get(), block.data(), block.size())) > 0;) {
    const std::scoped_lock lock(mutex_);
    // A string that doubles would take twice the limit.
    if (text_.size() > kMaxTextFileBytes / 4)
      text_.reserve(kMaxTextFileBytes + std::size_t{2} * kPipeBytes);
    text_.append(block.data(), static_cast<std::size_t>(count));
    bytes += static_cast<std::size_t>(count);
    if (!keeps_output_ && text_.size() > 2 * kLastErrorBytes)
      text_.erase(0, text_.size() - kLastErrorBytes);
  }
  ssize_t dropped = ::splice(dropped_.reader.get(), nullptr, nowhere_.get(), nullptr, kPipeBytes,
                             SPLICE_F_NONBLOCK);
  // A sandbox may lack that call.
  if (dropped < 0 && errno != EAGAIN)
    dropped = ::read(dropped_.reader.get(), block.data(), block.size());
  return bytes + static_cast<std::size_t>(std::max<ssize_t>(dropped, 0));
}

void CommandWatch::Watch() {
  // Counted in steps, so that time for which this process was suspended does not count.
  constexpr int kStepMilliseconds = 50;
  constexpr std::size_t kLargeWrite = 32 << 10;
  std::array<pollfd, 3> files = {{{stop_.reader.get(), POLLIN},
                                  {kept_.reader.get(), POLLIN},
                                  {dropped_.reader.get(), POLLIN}}};
  for (Seconds waited{}; why_.empty() || group_ == 0;) {
    const Stopwatch step(RealClock());
    ::poll(files.data(), files.size(), kStepMilliseconds);
    // To be woken for each line would cost the command time.
    if (files[0].revents == 0 && Drain() < kLargeWrite) ::poll(files.data(), 1, 1);
    if (files[0].revents != 0) return;
    waited += std::min(step.Elapsed(), Seconds(2e-3 * kStepMilliseconds));
    if (text_.size() > kMaxTextFileBytes) {
      why_ = fmt::format("printed more than the limit of {}", FormatBytes(kMaxTextFileBytes));
    } else if (waited > patience_) {
      why_ = fmt::format("hung: it did not finish in {}; raise PEAKGATE_BUDGET if it needs longer",
                         FormatSeconds(patience_.count()));
    }
  }
  ::kill(-group_, SIGKILL);
}

}  // namespace peakgate

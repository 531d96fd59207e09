#pragma once

#include <sys/types.h>

#include <atomic>
#include <mutex>
#include <string>
#include <thread>

#include "base/clock.h"
#include "core/system/process.h"

namespace peakgate {

// Takes a command's output through pipes, since programs such as grep stop early on /dev/null, and
// ends one that hangs or prints without end. It has a thread of its own, so that the one that times
// the command can block, and wake the moment that it ends.
class CommandWatch {
 public:
  // Without `keeps_output`, it keeps only the end of the errors. Throws Error.
  CommandWatch(Seconds patience, bool keeps_output, bool is_terminal);
  CommandWatch(const CommandWatch&) = delete;
  CommandWatch& operator=(const CommandWatch&) = delete;
  ~CommandWatch() { Stop(); }

  // For the command.
  int output() const { return (keeps_output_ ? kept_ : dropped_).writer.get(); }
  int errors() const { return kept_.writer.get(); }
  void Guard(pid_t group) { group_ = group; }
  // Empty once it is long.
  std::string TextSoFar();

  // Call it before the command is reaped. Returns why it was ended, if it was.
  std::string Stop();
  // Afterwards.
  std::string& text() { return text_; }

 private:
  void Watch();
  std::size_t Drain();

  Seconds patience_;
  bool keeps_output_;
  PipeEnds kept_;
  PipeEnds dropped_;
  PipeEnds stop_;
  Descriptor nowhere_;
  std::atomic<pid_t> group_ = 0;
  std::mutex mutex_;  // for the text
  std::string text_;
  std::string why_;
  std::thread thread_;
};

}  // namespace peakgate

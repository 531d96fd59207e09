#pragma once

#include <vector>

#include "core/system/process.h"
#include "observe/tracer/file_use.h"
#include "observe/tracer/guard.h"
#include "observe/tracer/system_calls.h"

namespace peakgate {

// Whether this system lets a process be traced.
bool CanTrace();

// Sees every path and socket that some commands and all their descendants use, in any language and
// also when they are linked statically. It stops them all before a call that the guard forbids.
// They end with it, and with this process. Tracing slows them, so it is for runs that are not
// timed.
class Tracer final : private BeforeExec {
 public:
  // Only where CanTrace.
  explicit Tracer(const Guard& guard = {}, TraceDepth depth = TraceDepth::kEverything);
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  ~Tracer() override { Finish(); }

  // It must outlive the start of the command.
  void Follow(Command& command) const;
  // So far.
  const FileUse& Read();
  // Ends whatever still runs.
  const FileUse& Finish();

 private:
  bool Run() const override;

  std::vector<sock_filter> filter_;
  Descriptor log_ = MakeMemoryFile();
  Descriptor requests_;
  pid_t pid_ = -1;  // a process, since a thread's stops would reach whoever waits for the child
  off_t log_offset_ = 0;
  std::string unread_;
  FileUse use_{.is_known = true};
};

}  // namespace peakgate

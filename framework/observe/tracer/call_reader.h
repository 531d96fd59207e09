#pragma once

#include <map>
#include <string>
#include <unordered_set>

#include "observe/tracer/file_use.h"
#include "observe/tracer/guard.h"
#include "observe/tracer/sockets.h"
#include "observe/tracer/system_calls.h"
#include "observe/tracer/tracee.h"

namespace peakgate {

// Turns the calls that tracees are stopped in into events, and holds them to the guard.
class CallReader {
 public:
  enum class Next { kGoOn, kAwaitResult, kStopAll };

  // It appends to `log` a letter, a text and a zero byte for each event, the first time only.
  CallReader(Guard guard, int log) : guard_(std::move(guard)), log_(log) {}

  // `index` is as MakeCallFilter gives it.
  Next BeforeCall(const Tracee& tracee, std::size_t index);
  void AfterCall(const Tracee& tracee);
  void AfterExec(pid_t process);
  void BeforeExit(pid_t thread);

  // False once it has had to stop the run.
  bool is_sound() const { return is_sound_; }

 private:
  struct SocketCall {
    bool binds = false;
    SocketAddress address;
  };

  void Report(FileEvent event, const std::string& text = "");
  void ReportPath(FileEvent event, const fs::path& path);
  void Refuse(const fs::path& path);
  void GoBlind();
  std::optional<ResolvedPath> Resolve(const Tracee& tracee, int folder, const std::string& path,
                                      bool follows_link);
  // Reports it as missing if it is.
  void Use(FileEvent event, const ResolvedPath& found);
  // `event` is for one that exists.
  void Change(FileEvent event, const ResolvedPath& found);
  void Open(const ResolvedPath& found, int flags);
  void Lock(const fs::path& file, int operation);
  void ReadFileCall(const Tracee& tracee, const SystemCall& call);
  void ReadSecondPath(const Tracee& tracee, const SystemCall& call, const ResolvedPath& first);
  bool ReadSocketCall(const Tracee& tracee, const SystemCall& call);

  Guard guard_;
  int log_;
  bool is_sound_ = true;
  std::unordered_set<std::string> reported_;
  std::unordered_set<std::string> saved_;  // or made by the run, and so without an original
  std::map<pid_t, SocketCall> awaited_;
};

}  // namespace peakgate

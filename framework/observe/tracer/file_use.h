#pragma once

#include <sys/types.h>

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/system/files.h"

namespace peakgate {

// What the tracer reports. Each comes with a text: a real path, unless it says otherwise.
enum class FileEvent : char {
  kRead = 'R',  // a file or a folder was opened, or a link was followed
  kExamined = 'E',
  kMissing = 'M',
  kStarted = 'X',
  kLoaded = 'L',
  kCreated = 'C',
  kOverwritten = 'O',  // it was there, and its content is dropped
  kRemoved = 'D',
  kUpdated = 'U',   // it was there, and is opened to be changed, as a database is
  kAppended = 'A',  // it was there
  kClaimed = 'K',   // a port, a socket or a lock, by its name
  kTaken = 'T',     // the same, but another process has it
  kConnected = 'N',
  kServer = 'S',    // the id of an untraced process that it talks to; 0 for one out of sight
  kVariable = 'V',  // a name, or none to say that they are reported
  kRelativePath = '.',
  kWorkloadStarts = 'W',
  kPeakMemory = 'H',  // in KiB
  kRefused = '!',
  kBlind = '?',
};

// The name of a folder in which Python keeps its compiled modules for peakgate. To read one there
// counts as reading its source, and nothing else there counts.
inline constexpr std::string_view kBytecodeFolder = "peakgate-bytecode";

// What a run and all its children did with files and sockets.
struct FileUse {
  bool is_known = false;  // it was traced, and nothing was hidden from the tracer
  std::set<fs::path> read;
  std::set<fs::path> examined;    // only asked about
  std::vector<fs::path> missing;  // in the order in which they were sought
  std::set<fs::path> programs;
  std::set<fs::path> libraries;  // these were read too
  std::set<fs::path> written;    // made, made anew or removed
  std::set<fs::path> updated;    // these were read too
  fs::path refused;              // the run was stopped before it changed this

  std::set<std::string> claimed;  // files, locks and ports that another copy must not use too
  std::set<std::string> shared;   // those among them that were there already
  bool has_connected = false;
  bool found_address_taken = false;
  std::set<pid_t> servers;  // see FileEvent::kServer

  std::optional<std::set<std::string>> variables;  // that it read, if it tells
  bool uses_working_folder = false;
  double peak_bytes = 0;  // of the largest process
  bool in_workload = false;

  void Add(FileEvent event, const std::string& text);

  // Whether it, or a folder above it, was written.
  bool IsOutput(const fs::path& path) const;
  // What was read or started, and is no output.
  std::set<fs::path> Inputs() const;
  // Whether it may have done more than read, and append to a log.
  bool HasEffects() const;
  // Whether a tear-down may have something to undo.
  bool LeavesSomething() const;
};

// Something that two runs cannot both use at once; empty if there is none.
std::string CollisionOf(const FileUse& a, const FileUse& b);

// Made for use by many processes at once: drivers' caches and tables, and coverage counters.
bool IsSafeToShare(const std::string& path);

}  // namespace peakgate

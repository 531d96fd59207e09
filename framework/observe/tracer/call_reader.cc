#include "observe/tracer/call_reader.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/strings.h"
#include "core/system/error.h"
#include "core/system/paths.h"
#include "protocol/trace_marks.h"

namespace peakgate {
namespace {

// These describe the machine, which the fingerprint stands for.
bool IsOfTheKernel(const std::string& path) {
  return MatchesFilter(path, "/proc:/proc/*:/sys/*:/dev/*:/memfd?*") &&
         !path.starts_with("/dev/shm/");
}

// Git renews the time of an object that it finds in a borrowed repository, and links to objects.
bool IsGitObject(const fs::path& path) { return MatchesPattern(path.native(), "*.git/*objects/*"); }

int OpenFlagsOf(const Tracee& tracee, const SystemCall& call) {
  if (call.kind == CallKind::kCreat) return O_WRONLY | O_CREAT | O_TRUNC;
  if (call.kind == CallKind::kOpen) return static_cast<int>(tracee.Argument(call.path + 1));
  int flags = 0;
  if (call.kind == CallKind::kOpenHow) {
    tracee.BytesAt(tracee.Argument(2), sizeof flags)
        .copy(reinterpret_cast<char*>(&flags), sizeof flags);
  }
  return flags;
}

// The number after the label in /proc/<thread>/status.
std::string StatusField(pid_t thread, const std::string& label) {
  const std::string status = ReadSmallFile(fmt::format("/proc/{}/status", thread));
  const std::size_t at = status.find("\n" + label);
  if (at == std::string::npos) return "";
  return std::to_string(std::strtoll(&status[at + label.size() + 1], nullptr, 10));
}

}  // namespace

void CallReader::Report(FileEvent event, const std::string& text) {
  const auto [entry, is_new] = reported_.insert(static_cast<char>(event) + text);
  // A list that is cut short would be taken for the whole.
  if (is_new && !WriteAll(log_, {entry->c_str(), entry->size() + 1})) is_sound_ = false;
}

void CallReader::ReportPath(FileEvent event, const fs::path& path) {
  if (!IsOfTheKernel(path)) Report(event, path);
}

void CallReader::Refuse(const fs::path& path) {
  if (is_sound_) Report(FileEvent::kRefused, path);
  is_sound_ = false;
}

void CallReader::GoBlind() {
  Report(FileEvent::kBlind);
  if (guard_.stops_when_blind) is_sound_ = false;
}

std::optional<ResolvedPath> CallReader::Resolve(const Tracee& tracee, int folder,
                                                const std::string& path, bool follows_link) {
  if (folder == AT_FDCWD && !path.starts_with('/')) Report(FileEvent::kRelativePath);
  std::optional<ResolvedPath> found = tracee.Resolve(folder, path, follows_link);
  if (!found) return found;
  for (const fs::path& link : found->links) ReportPath(FileEvent::kRead, link);
  return found;
}

void CallReader::Use(FileEvent event, const ResolvedPath& found) {
  ReportPath(found.exists() ? event : FileEvent::kMissing, found.path);
}

void CallReader::Change(FileEvent event, const ResolvedPath& found) {
  if (!found.has_folder) return Use(event, found);  // the call will fail
  const fs::path& path = found.path;
  if (event == FileEvent::kRemoved ? guard_.ForbidsRemoving(path) : guard_.Keeps(path)) {
    return Refuse(path);
  }
  if (saved_.insert(path).second && found.exists()) guard_.SaveOriginal(path);
  ReportPath(found.exists() ? event : FileEvent::kCreated, path);
}

void CallReader::Open(const ResolvedPath& found, int flags) {
  if ((flags & O_PATH) != 0 || (flags & O_TMPFILE) == O_TMPFILE)
    return Use(FileEvent::kExamined, found);
  if (!found.exists()) {
    return (flags & O_CREAT) != 0 ? Change(FileEvent::kCreated, found)
                                  : Use(FileEvent::kRead, found);
  }
  if ((flags & (O_CREAT | O_EXCL)) == (O_CREAT | O_EXCL)) return Use(FileEvent::kExamined, found);
  if ((flags & O_TRUNC) != 0) return Change(FileEvent::kOverwritten, found);
  if ((flags & O_ACCMODE) == O_RDONLY || found.type == fs::file_type::directory) {
    return Use(FileEvent::kRead, found);
  }
  const bool appends = (flags & O_APPEND) != 0 && (flags & O_ACCMODE) == O_WRONLY;
  Change(appends ? FileEvent::kAppended : FileEvent::kUpdated, found);
}

// The call may block for good, so the lock is tried here first.
void CallReader::Lock(const fs::path& file, int operation) {
  if ((operation & LOCK_EX) == 0 ||
      reported_.contains(static_cast<char>(FileEvent::kClaimed) + file.native())) {
    return;
  }
  const Descriptor trial(::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (trial && ::flock(trial.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    ReportPath(FileEvent::kTaken, file);
  }
  ReportPath(FileEvent::kClaimed, file);
}

void CallReader::ReadSecondPath(const Tracee& tracee, const SystemCall& call,
                                const ResolvedPath& first) {
  const bool has_folders = call.folder != kNoArgument;
  const std::optional<ResolvedPath> second =
      Resolve(tracee, has_folders ? static_cast<int>(tracee.Argument(2)) : AT_FDCWD,
              tracee.TextAt(tracee.Argument(has_folders ? 3 : 1)), /*follows_link=*/false);
  if (call.kind == CallKind::kRename) {
    if (!first.exists()) return Use(FileEvent::kExamined, first);
    Change(FileEvent::kRemoved, first);
  } else if (first.exists() && guard_.Keeps(first.path) && !IsGitObject(first.path)) {
    return Refuse(first.path);  // it could be changed under its new name
  } else {
    Use(FileEvent::kRead, first);
  }
  if (!second) return;
  if (second->exists() && guard_.ForbidsRemoving(second->path)) return Refuse(second->path);
  Change(FileEvent::kOverwritten, *second);
}

void CallReader::ReadFileCall(const Tracee& tracee, const SystemCall& call) {
  const int folder =
      call.folder == kNoArgument ? AT_FDCWD : static_cast<int>(tracee.Argument(call.folder));
  const std::string path =
      call.path == kNoArgument ? "" : tracee.TextAt(tracee.Argument(call.path));
  if (path == kWorkloadMark) return Report(FileEvent::kWorkloadStarts);
  if (path.starts_with(kVariableMark)) {
    return Report(FileEvent::kVariable, path.substr(std::strlen(kVariableMark)));
  }
  if (path.empty() && tracee.IsHidden()) return GoBlind();
  if (path.empty() && (folder == AT_FDCWD || call.kind == CallKind::kExamine)) return;  // fstat

  const int flags = OpenFlagsOf(tracee, call);
  const bool follows_link =
      call.follows_link && (flags & O_NOFOLLOW) == 0 &&
      (call.at_flags == kNoArgument || (tracee.Argument(call.at_flags) & AT_SYMLINK_NOFOLLOW) == 0);
  const std::optional<ResolvedPath> found = Resolve(tracee, folder, path, follows_link);
  if (!found) return;
  switch (call.kind) {
    case CallKind::kExamine:
    case CallKind::kReadLink:
      return Use(found->type == fs::file_type::symlink ? FileEvent::kRead : FileEvent::kExamined,
                 *found);
    case CallKind::kStart:
      return Use(FileEvent::kStarted, *found);
    case CallKind::kMap:
      if (found->exists()) ReportPath(FileEvent::kLoaded, found->path);
      return;
    case CallKind::kLock:
      return Lock(found->path, static_cast<int>(tracee.Argument(1)));
    case CallKind::kTouch:
      if (IsGitObject(found->path)) return;
      [[fallthrough]];
    case CallKind::kModify:
      return found->exists() ? Change(FileEvent::kAppended, *found)
                             : Use(FileEvent::kExamined, *found);
    case CallKind::kMake:
      return found->exists() ? Use(FileEvent::kExamined, *found)
                             : Change(FileEvent::kCreated, *found);
    case CallKind::kRemove:
      if (found->exists()) Change(FileEvent::kRemoved, *found);
      return;
    case CallKind::kRename:
    case CallKind::kLink:
      return ReadSecondPath(tracee, call, *found);
    default:
      return Open(*found, flags);
  }
}

bool CallReader::ReadSocketCall(const Tracee& tracee, const SystemCall& call) {
  const int first = call.kind == CallKind::kSendTo ? 4 : 1;
  const std::size_t size = std::min(tracee.Argument(first + 1) & 0xffff, sizeof(sockaddr_storage));
  std::optional<SocketAddress> address =
      ParseSocketAddress(tracee.BytesAt(tracee.Argument(first), size));
  if (!address) return false;
  const bool binds = call.kind == CallKind::kBind;
  if (address->is_path()) {
    const std::optional<ResolvedPath> found = Resolve(tracee, AT_FDCWD, address->name, !binds);
    if (!found) return false;
    address->name = found->path;
    if (binds && !found->exists()) Change(FileEvent::kCreated, *found);
    if (!binds) Use(FileEvent::kExamined, *found);
  }
  awaited_[tracee.id()] = {binds, *address};
  return true;
}

CallReader::Next CallReader::BeforeCall(const Tracee& tracee, std::size_t index) {
  bool awaits = false;
  if (index >= TracedCalls().size() || TracedCalls()[index].kind == CallKind::kMovesRoot) {
    GoBlind();
  } else if (const SystemCall& call = TracedCalls()[index];
             call.folder == kNoArgument && call.path == kNoArgument) {
    awaits = ReadSocketCall(tracee, call);
  } else {
    ReadFileCall(tracee, call);
  }
  if (!is_sound_) return Next::kStopAll;
  return awaits ? Next::kAwaitResult : Next::kGoOn;
}

void CallReader::AfterCall(const Tracee& tracee) {
  const auto awaited = awaited_.extract(tracee.id());
  if (!awaited) return;
  const auto& [binds, address] = awaited.mapped();
  const std::string name = address.Describe();
  if (binds && tracee.result() == 0) Report(FileEvent::kClaimed, name);
  if (binds && tracee.result() == -EADDRINUSE) Report(FileEvent::kTaken, name);
  if (binds || (tracee.result() < 0 && tracee.result() != -EINPROGRESS) ||
      reported_.contains(static_cast<char>(FileEvent::kConnected) + name)) {
    return;
  }
  Report(FileEvent::kConnected, name);
  const std::set<pid_t> servers = ServersAt(address);
  if (servers.empty()) Report(FileEvent::kServer, "0");
  for (const pid_t server : servers) {
    if (StatusField(server, "TracerPid:") != std::to_string(::getpid())) {
      Report(FileEvent::kServer, std::to_string(server));
    }
  }
}

// The kernel opens a script's interpreter by itself.
void CallReader::AfterExec(pid_t process) {
  std::error_code error;
  const fs::path program = fs::read_symlink(fmt::format("/proc/{}/exe", process), error);
  if (!error) ReportPath(FileEvent::kStarted, program);
}

// The figure that wait4 gives is never below the memory of the tool, which started the process.
void CallReader::BeforeExit(pid_t thread) {
  Report(FileEvent::kPeakMemory, StatusField(thread, "VmHWM:"));
}

}  // namespace peakgate

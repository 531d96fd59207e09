#include "core/system/janitor.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "core/system/files.h"

namespace peakgate {
namespace {

// A fork has the same functions at the same addresses. No task withdraws the one of that number.
struct Note {
  std::uint64_t number = 0;
  CleanUpOnKill::Task task = nullptr;
  std::array<char, PATH_MAX> argument{};
};

[[noreturn]] void WaitAndTidy(int socket) {
  // Out of reach of the terminal's Ctrl-C, and holding no pipe or lock that others wait for.
  ::setsid();
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, SIG_IGN);
  CloseAllFilesBut({socket});
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (stream != socket) ::close(stream);
  }
  std::map<std::uint64_t, Note, std::greater<>> notes;
  // NOLINTNEXTLINE(*BlockInCriticalSection): the lock is the parent's, and is not used here
  for (Note note; TEMP_FAILURE_RETRY(::recv(socket, &note, sizeof note, 0)) > 0;) {
    notes.erase(note.number);
    if (note.task != nullptr) notes[note.number] = note;
  }
  for (const auto& [number, note] : notes) {
    try {
      note.task(note.argument.data());
    } catch (const std::exception&) {
      // Nobody is left to tell, and the other tasks still matter.
    }
  }
  ::_exit(0);
}

class Janitor {
 public:
  void Enable() { enabled_ = true; }

  std::uint64_t Add(CleanUpOnKill::Task task, const std::string& argument) {
    const std::scoped_lock lock(mutex_);
    Note note{++last_number_, task};
    if (!enabled_ || argument.size() >= note.argument.size() || (!socket_ && !Start())) return 0;
    argument.copy(note.argument.data(), argument.size());
    Send(note);
    ++tasks_;
    return note.number;
  }

  void Withdraw(std::uint64_t number) {
    const std::scoped_lock lock(mutex_);
    Send({number});
    if (--tasks_ > 0) return;
    socket_.Close();
    TEMP_FAILURE_RETRY(::waitpid(pid_, nullptr, 0));
  }

 private:
  bool Start() {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return false;
    Descriptor ours(ends[0]);
    const Descriptor theirs(ends[1]);
    pid_ = ::fork();
    if (pid_ == 0) WaitAndTidy(theirs.get());
    if (pid_ > 0) socket_ = std::move(ours);
    return pid_ > 0;
  }

  void Send(const Note& note) const {
    TEMP_FAILURE_RETRY(::send(socket_.get(), &note, sizeof note, MSG_NOSIGNAL));
  }

  std::mutex mutex_;
  bool enabled_ = false;
  Descriptor socket_;
  pid_t pid_ = -1;
  std::uint64_t last_number_ = 0;
  int tasks_ = 0;
};

Janitor& TheJanitor() {
  static Janitor janitor;
  return janitor;
}

}  // namespace

void EnableJanitor() { TheJanitor().Enable(); }

CleanUpOnKill::CleanUpOnKill(Task task, const std::string& argument)
    : number_(TheJanitor().Add(task, argument)) {}

CleanUpOnKill::~CleanUpOnKill() {
  if (number_ != 0) TheJanitor().Withdraw(number_);
}

void CloseAllFilesBut(std::initializer_list<int> kept) {
  std::vector<int> files;
  std::error_code no_proc;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc/self/fd", no_proc)) {
    files.push_back(std::stoi(entry.path().filename()));
  }
  for (const int file : files) {
    if (file > STDERR_FILENO && std::find(kept.begin(), kept.end(), file) == kept.end())
      ::close(file);
  }
}

}  // namespace peakgate

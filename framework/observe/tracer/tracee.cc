#include "observe/tracer/tracee.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>

#include "base/strings.h"
#include "core/system/error.h"
#include "core/system/paths.h"

namespace peakgate {
namespace {

// The last name comes first.
void PushNames(const std::string& path, std::vector<std::string>& names) {
  const std::vector<std::string> parts = Split(path, '/');
  names.insert(names.end(), parts.rbegin(), parts.rend());
}

}  // namespace

Tracee::Tracee(pid_t thread) : thread_(thread) {
  user_regs_struct registers{};
  iovec place{&registers, sizeof registers};
  ::ptrace(PTRACE_GETREGSET, thread, NT_PRSTATUS, &place);
#if defined(__aarch64__)
  std::copy_n(registers.regs, arguments_.size(), arguments_.begin());
  result_ = static_cast<std::int64_t>(registers.regs[0]);
#else
  arguments_ = {registers.rdi, registers.rsi, registers.rdx,
                registers.r10, registers.r8,  registers.r9};
  result_ = static_cast<std::int64_t>(registers.rax);
#endif
}

// Word by word, since some containers allow ptrace but not process_vm_readv.
std::string Tracee::BytesAt(std::uint64_t address, std::size_t size) const {
  constexpr std::size_t kWord = sizeof(std::int64_t);
  const std::size_t skipped = address % kWord;
  std::string bytes;
  while (bytes.size() < skipped + size) {
    errno = 0;
    const std::int64_t word =
        ::ptrace(PTRACE_PEEKDATA, thread_, address - skipped + bytes.size(), 0);
    if (errno != 0) break;
    bytes.append(reinterpret_cast<const char*>(&word), kWord);
  }
  return bytes.substr(std::min(skipped, bytes.size()), size);
}

std::string Tracee::TextAt(std::uint64_t address) const {
  constexpr std::size_t kStep = 32;
  std::string text;
  while (address != 0 && text.size() < PATH_MAX) {
    const std::string more = BytesAt(address + text.size(), kStep);
    const std::size_t size = std::strlen(more.c_str());
    text.append(more, 0, size);
    if (size < kStep) break;
  }
  return text;
}

std::optional<ResolvedPath> Tracee::Resolve(int folder, const std::string& path,
                                            bool follows_link) const {
  constexpr std::size_t kMostLinks = 40;
  ResolvedPath found{.path = "/"};
  std::error_code error;
  if (!path.starts_with('/')) {
    found.path =
        fs::read_symlink(folder == AT_FDCWD ? fmt::format("/proc/{}/cwd", thread_)
                                            : fmt::format("/proc/{}/fd/{}", thread_, folder),
                         error);
    if (!found.path.is_absolute()) return std::nullopt;
  }
  std::vector<std::string> names;
  PushNames(path, names);
  while (!names.empty()) {
    const std::string name = std::move(names.back());
    names.pop_back();
    if (name == ".") continue;
    found.path = name == ".." ? found.path.parent_path() : found.path / name;
    const fs::file_type type = TypeOfEntry(found.path);
    if (type == fs::file_type::not_found) {
      found.has_folder = names.empty();
      for (; !names.empty() && names.back() != ".."; names.pop_back()) {
        if (names.back() != ".") found.path /= names.back();
      }
      return found;
    }
    if (type != fs::file_type::symlink ||
        (names.empty() && !follows_link && !path.ends_with('/'))) {
      continue;
    }
    const bool is_self = found.path == "/proc/self" || found.path == "/proc/thread-self";
    const fs::path target =
        is_self ? fs::path(std::to_string(thread_)) : fs::read_symlink(found.path, error);
    if (error || found.links.size() == kMostLinks) return std::nullopt;
    found.links.push_back(found.path);
    found.path = target.is_absolute() ? "/" : found.path.parent_path();
    PushNames(target, names);
  }
  found.type = TypeOfEntry(found.path);
  return found;
}

bool Tracee::IsHidden() const {
  std::error_code error;
  return fs::read_symlink(fmt::format("/proc/{}/cwd", thread_), error).empty() &&
         error == std::errc::permission_denied;
}

}  // namespace peakgate

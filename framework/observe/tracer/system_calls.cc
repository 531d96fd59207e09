#include "observe/tracer/system_calls.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstddef>

namespace peakgate {
namespace {

#if defined(__aarch64__)
constexpr std::uint32_t kThisArchitecture = AUDIT_ARCH_AARCH64;
#else
constexpr std::uint32_t kThisArchitecture = AUDIT_ARCH_X86_64;
#endif

// The same on every architecture, and unknown to older headers.
constexpr int kIoUringSetup = 425;
constexpr int kOpenat2 = 437;
constexpr int kFaccessat2 = 439;
constexpr int kFchmodat2 = 452;
constexpr int kSetxattrat = 463;
constexpr int kRemovexattrat = 466;

sock_filter Load(std::size_t offset) {
  return {BPF_LD | BPF_W | BPF_ABS, 0, 0, static_cast<std::uint32_t>(offset)};
}

sock_filter LoadArgument(std::size_t index) {
  return Load(offsetof(seccomp_data, args) + index * sizeof(std::uint64_t));
}

// Passes over that many instructions unless the test holds.
sock_filter Unless(int test, std::int64_t value, std::uint8_t skipped) {
  return {static_cast<std::uint16_t>(BPF_JMP | test | BPF_K), 0, skipped,
          static_cast<std::uint32_t>(value)};
}

sock_filter Return(std::uint32_t action) { return {BPF_RET | BPF_K, 0, 0, action}; }

}  // namespace

std::span<const SystemCall> TracedCalls() {
  using Kind = CallKind;
  constexpr int kNone = kNoArgument;
  static const std::vector<SystemCall> kCalls = {
    {SYS_openat, Kind::kOpen, 0, 1},
    {kOpenat2, Kind::kOpenHow, 0, 1},
    {SYS_newfstatat, Kind::kExamine, 0, 1, true, 3},
    {SYS_statx, Kind::kExamine, 0, 1, true, 2},
    {SYS_faccessat, Kind::kExamine, 0, 1},
    {kFaccessat2, Kind::kExamine, 0, 1, true, 3},
    {SYS_chdir, Kind::kExamine, kNone, 0},
    {SYS_readlinkat, Kind::kReadLink, 0, 1, false},
    {SYS_execve, Kind::kStart, kNone, 0},
    {SYS_execveat, Kind::kStart, 0, 1},
    {SYS_truncate, Kind::kModify, kNone, 0},
    {SYS_fchmod, Kind::kModify, 0},
    {SYS_fchmodat, Kind::kModify, 0, 1},
    {kFchmodat2, Kind::kModify, 0, 1, true, 3},
    {SYS_fchown, Kind::kModify, 0},
    {SYS_fchownat, Kind::kModify, 0, 1, true, 4},
    {SYS_setxattr, Kind::kModify, kNone, 0},
    {SYS_lsetxattr, Kind::kModify, kNone, 0, false},
    {SYS_fsetxattr, Kind::kModify, 0},
    {kSetxattrat, Kind::kModify, 0, 1, true, 2},
    {SYS_removexattr, Kind::kModify, kNone, 0},
    {SYS_lremovexattr, Kind::kModify, kNone, 0, false},
    {SYS_fremovexattr, Kind::kModify, 0},
    {kRemovexattrat, Kind::kModify, 0, 1, true, 2},
    {SYS_utimensat, Kind::kTouch, 0, 1, true, 3},
    {SYS_mkdirat, Kind::kMake, 0, 1, false},
    {SYS_mknodat, Kind::kMake, 0, 1, false},
    {SYS_symlinkat, Kind::kMake, 1, 2, false},
    {SYS_unlinkat, Kind::kRemove, 0, 1, false},
    {SYS_renameat, Kind::kRename, 0, 1, false},
    {SYS_renameat2, Kind::kRename, 0, 1, false},
    {SYS_linkat, Kind::kLink, 0, 1, false},
    {SYS_mmap, Kind::kMap, 4},
    {SYS_flock, Kind::kLock, 0},
    {SYS_bind, Kind::kBind},
    {SYS_connect, Kind::kConnect},
    {SYS_sendto, Kind::kSendTo},
    {SYS_chroot, Kind::kMovesRoot},
    {SYS_pivot_root, Kind::kMovesRoot},
    {SYS_mount, Kind::kMovesRoot},
#if defined(__x86_64__)
    {SYS_open, Kind::kOpen, kNone, 0},
    {SYS_creat, Kind::kCreat, kNone, 0},
    {SYS_stat, Kind::kExamine, kNone, 0},
    {SYS_lstat, Kind::kExamine, kNone, 0, false},
    {SYS_access, Kind::kExamine, kNone, 0},
    {SYS_readlink, Kind::kReadLink, kNone, 0, false},
    {SYS_chmod, Kind::kModify, kNone, 0},
    {SYS_chown, Kind::kModify, kNone, 0},
    {SYS_lchown, Kind::kModify, kNone, 0, false},
    {SYS_utime, Kind::kTouch, kNone, 0},
    {SYS_utimes, Kind::kTouch, kNone, 0},
    {SYS_futimesat, Kind::kTouch, 0, 1},
    {SYS_mkdir, Kind::kMake, kNone, 0, false},
    {SYS_mknod, Kind::kMake, kNone, 0, false},
    {SYS_symlink, Kind::kMake, kNone, 1, false},
    {SYS_unlink, Kind::kRemove, kNone, 0, false},
    {SYS_rmdir, Kind::kRemove, kNone, 0, false},
    {SYS_rename, Kind::kRename, kNone, 0, false},
    {SYS_link, Kind::kLink, kNone, 0, false},
#endif
  };
  return kCalls;
}

std::vector<sock_filter> MakeCallFilter(TraceDepth depth) {
  constexpr std::uint32_t kForeign = SECCOMP_RET_TRACE | SECCOMP_RET_DATA;
  constexpr std::uint32_t kFirstX32Call = 1U << 30;
  std::vector<sock_filter> filter = {
      Load(offsetof(seccomp_data, arch)),
      {BPF_JMP | BPF_JEQ | BPF_K, 1, 0, kThisArchitecture},
      Return(kForeign),
      Load(offsetof(seccomp_data, nr)),
      Unless(BPF_JGE, kFirstX32Call, 1),
      Return(kForeign),
      // A ring opens files without a call. Most programs do without one, as they must in Docker.
      Unless(BPF_JEQ, kIoUringSetup, 1),
      Return(SECCOMP_RET_ERRNO | ENOSYS)};
  std::uint32_t index = 0;
  for (const SystemCall& call : TracedCalls()) {
    const sock_filter stop = Return(SECCOMP_RET_TRACE | index++);
    const bool only_asks = call.kind == CallKind::kExamine || call.kind == CallKind::kReadLink;
    if (only_asks && depth == TraceDepth::kContents) continue;
    if (call.kind == CallKind::kMap || call.kind == CallKind::kSendTo) {
      // Only a mapping of code, or a message with the size of an address.
      const bool maps = call.kind == CallKind::kMap;
      filter.insert(filter.end(),
                    {Unless(BPF_JEQ, call.number, 4), LoadArgument(maps ? 2 : 5),
                     Unless(BPF_JSET, maps ? PROT_EXEC : -1, 1), stop, Return(SECCOMP_RET_ALLOW)});
    } else {
      filter.insert(filter.end(), {Unless(BPF_JEQ, call.number, 1), stop});
    }
  }
  filter.push_back(Return(SECCOMP_RET_ALLOW));
  return filter;
}

}  // namespace peakgate

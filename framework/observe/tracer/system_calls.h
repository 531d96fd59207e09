#pragma once

#include <linux/filter.h>

#include <cstdint>
#include <span>
#include <vector>

namespace peakgate {

// The system calls that reach a file or a socket by its name.

enum class CallKind {
  kOpen,     // the flags follow the path
  kOpenHow,  // they lie in a structure
  kCreat,
  kExamine,
  kReadLink,
  kStart,
  kModify,  // its size, mode or attributes
  kTouch,
  kMake,  // fails if it is there
  kRemove,
  kRename,  // the target's folder and path follow the source's
  kLink,    // likewise
  kMap,
  kLock,
  kBind,
  kConnect,
  kSendTo,
  kMovesRoot,  // paths then mean something else to it than to the tracer
};

inline constexpr int kNoArgument = -1;

struct SystemCall {
  std::int64_t number = 0;
  CallKind kind = CallKind::kOpen;
  // Which arguments hold what. Without a path, the folder is the open file that it acts on.
  int folder = kNoArgument;
  int path = kNoArgument;
  bool follows_link = true;
  int at_flags = kNoArgument;  // where AT_SYMLINK_NOFOLLOW may say otherwise
};

std::span<const SystemCall> TracedCalls();

enum class TraceDepth {
  kEverything,
  kContents,  // not what only asks about a file, which a compiler does all the time
};

// Stops at those calls, with the index in TracedCalls as the event's message. A call of another
// instruction set has an index beyond them.
std::vector<sock_filter> MakeCallFilter(TraceDepth depth);

}  // namespace peakgate

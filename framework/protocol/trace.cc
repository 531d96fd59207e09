#include "protocol/trace.h"

#include "base/error.h"
#include "protocol/codec.h"

namespace peakgate {

void Map(Codec& codec, TracedStack& stack) {
  std::vector<std::uint64_t> numbers;  // a file and an address for each frame
  for (const Frame& frame : stack.frames) {
    numbers.push_back(frame.file);
    numbers.push_back(frame.address);
  }
  codec.Field("all_spin", stack.all_spin);
  codec.Field("asleep", stack.asleep);
  codec.Field("frames", numbers);
  codec.Field("share", stack.share);
  for (std::size_t i = 0; codec.reading() && i + 1 < numbers.size(); i += 2) {
    stack.frames.push_back({numbers[i], numbers[i + 1]});
  }
}

void Map(Codec& codec, Trace& trace) {
  codec.Field("files", trace.files);
  codec.Field("looks", trace.samples);
  codec.Field("seconds", trace.seconds);
  codec.Field("spinning", trace.spinning);
  codec.Field("stacks", trace.stacks);
  codec.Field("page_faults", trace.page_faults);
  codec.Field("system_seconds", trace.system_seconds);
  codec.Field("branch_misses", trace.branch_misses);
  codec.Field("threads", trace.threads);
}

std::string EncodeTrace(const Trace& trace) { return Encode(trace); }

Trace DecodeTrace(const std::string& text) {
  auto trace = Decode<Trace>(text);
  for (const TracedStack& stack : trace.stacks) {
    if (stack.frames.empty()) throw BasicError("a trace has a stack without frames");
    for (const Frame& frame : stack.frames) {
      if (frame.file >= trace.files.size()) throw BasicError("a trace names a file that it lacks");
    }
  }
  return trace;
}

}  // namespace peakgate

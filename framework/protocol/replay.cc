#include "protocol/replay.h"

#include "base/error.h"
#include "base/strings.h"
#include "protocol/requests.h"

namespace peakgate {
namespace {

// Before any other field, which another release may lack.
void RequireThisProtocol(Codec& codec) {
  int protocol = kProtocol;
  codec.Field("protocol", protocol);
  if (protocol == kProtocol) return;
  throw BasicError(
      Printf("the program and the tool are of different releases of peakgate (protocols %d and %d)",
             protocol, kProtocol));
}

}  // namespace

void Map(Codec& codec, Assignment& assignment) {
  RequireThisProtocol(codec);
  codec.Field("key", assignment.key);
  codec.Field("socket", assignment.socket);
  codec.Field("heap_offset", assignment.heap_offset);
  codec.Field("long_calls", assignment.long_calls);
  codec.Field("count_cores", assignment.count_cores);
  codec.Field("call_the_rest", assignment.call_the_rest);
  codec.Field("listing_file", assignment.listing_file);
  codec.Field("lists_all", assignment.lists_all);
  codec.Field("is_fork_server", assignment.is_fork_server);
  codec.Field("brief_warm_up", assignment.brief_warm_up);
  codec.Field("count", assignment.count);
  codec.Field("most_calls", assignment.most_calls);
}

void Map(Codec& codec, ForkOrder& order) {
  codec.Field("assignment", order.assignment);
  codec.Field("filter", order.filter);
}

void Map(Codec& codec, Forked& forked) {
  codec.Field("pid", forked.pid);
  codec.Type(Forked::kType);
}

void Map(Codec& codec, Ready& ready) {
  RequireThisProtocol(codec);
  codec.Field("parameter", ready.parameter);
  codec.Field("flops", ready.work.flops);
  codec.Field("precision", ready.work.precision);
  codec.Field("bytes", ready.work.bytes);
  codec.Field("items", ready.work.items);
  codec.Field("percentile", ready.work.percentile);
  codec.Field("cold_cache", ready.work.cold_cache);
  codec.Field("on_stream", ready.work.on_stream);
  codec.Field("profile", ready.profile);
  codec.Field("libraries", ready.libraries);
  codec.Field("tolerance", ready.tolerance);
  codec.Field("host_tolerance", ready.host_tolerance);
  codec.Field("counts", ready.counts);
  codec.Field("calls", ready.calls);
  codec.Type(Ready::kType);
}

void Map(Codec& codec, Absent& absent) {
  codec.Field("failed", absent.failed);
  codec.Field("text", absent.text);
  codec.Type(Absent::kType);
}

void Map(Codec& codec, Threw& threw) {
  codec.Field("text", threw.text);
  codec.Field("is_out_of_calls", threw.is_out_of_calls);
  codec.Type(Threw::kType);
}

void Map(Codec& codec, Samples& samples) {
  codec.Field("host_seconds", samples.host_seconds);
  codec.Field("seconds", samples.seconds);
  codec.Field("whole_seconds", samples.whole_seconds);
  codec.Field("waits", samples.waits);
  codec.Field("cpu_seconds", samples.cpu_seconds);
  codec.Field("trace", samples.trace);
  codec.Type(Samples::kType);
}

void Map(Codec& codec, Order& order) {
  codec.Field("slice", order.slice);
  codec.Field("repeats", order.repeats);
  codec.Field("cpu", order.cpu);
  codec.Field("trace_seconds", order.trace_seconds);
  codec.Field("layout", order.layout);
  codec.Field("until_told", order.until_told);
}

void Map(Codec& codec, ListedWorkload& listed) {
  codec.Field("description", listed.description);
  codec.Field("profile", listed.profile);
}

}  // namespace peakgate

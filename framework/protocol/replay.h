#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>
#include "protocol/codec.h"
#include "protocol/counts.h"
#include "protocol/workload.h"

// What the tool and its workers say to each other. Both sides are built with today's client.

namespace peakgate {

inline constexpr const char* kWorkerVariable = "PEAKGATE_INTERNAL_WORKER";
// Where it is set, a worker flushes denormal numbers to zero, and so do the threads that it starts.
inline constexpr const char* kFlushVariable = "PEAKGATE_INTERNAL_FLUSH_DENORMALS";

// Reaches the worker in kWorkerVariable.
struct Assignment {
  std::string key;
  int socket = -1;
  std::uint32_t heap_offset = 0;
  bool long_calls = false;     // one call is enough for a profile
  bool count_cores = false;    // wait for idle threads to sleep first
  bool call_the_rest = false;  // call the test's other workloads once, since it needs their results
  int listing_file = -1;       // serve nothing, and list here the workloads to replay ahead
  bool lists_all = false;      // not only those on an exclusive-process GPU
  bool is_fork_server = false;  // run no test, and follow ForkOrders
  bool brief_warm_up = false;   // an earlier worker has shown what the workload is like
  std::optional<CountOrder> count;
  std::optional<std::uint64_t> most_calls;  // it gives up before it would make more
};

// Makes a copy of a fork server, which runs one test. The copy's socket and its output come first,
// as descriptors.
struct ForkOrder {
  std::string filter;
  Assignment assignment;
};

// The answer. A fork server also sends one, with no process, when it is ready.
struct Forked {
  static constexpr const char* kType = "forked";
  int pid = 0;  // an orphan, which the tool adopts
};

// The worker has reached its workload and warmed it up.
struct Ready {
  static constexpr const char* kType = "ready";
  DeclaredWork work;
  Profile profile;
  LoadedLibraries libraries;
  std::optional<double> tolerance;
  std::optional<double> host_tolerance;
  std::optional<Counts> counts;  // for a CountOrder
  std::uint64_t calls = 0;       // that it has made
  std::string parameter;         // of a parameterised test, as GoogleTest prints it
};

// The test ended without reaching the workload.
struct Absent {
  static constexpr const char* kType = "absent";
  bool failed = false;
  std::string text;
};

// The workload threw.
struct Threw {
  static constexpr const char* kType = "threw";
  std::string text;
  bool is_out_of_calls = false;  // see Assignment::most_calls
};

struct Samples {
  static constexpr const char* kType = "samples";
  std::vector<double> seconds;
  // For each of those, of a call, over the lead-in and the slice together.
  std::vector<double> whole_seconds;  // of a pinned worker, less its waits for a CPU
  std::vector<double> waits;          // of all its threads, where they were not taken off
  std::vector<double> cpu_seconds;    // of all its threads
  std::string trace;
  double host_seconds = 0;  // of a call on a stream, over all of them; 0 where unknown
};

struct Order {
  Slice slice;
  int repeats = 1;
  std::optional<int> cpu;    // to run on from now on
  double trace_seconds = 0;  // above zero: reply with a trace of this length, in place of samples
  std::uint32_t layout = 0;  // unless zero: places the heap and the stack
  bool until_told = false;   // first repeat the slice, untimed, until another line comes
};

// One line of the listing_file.
struct ListedWorkload {
  Description description;
  Profile profile;
};

void Map(Codec& codec, Assignment& assignment);
void Map(Codec& codec, ForkOrder& order);
void Map(Codec& codec, Forked& forked);
void Map(Codec& codec, Ready& ready);
void Map(Codec& codec, Absent& absent);
void Map(Codec& codec, Threw& threw);
void Map(Codec& codec, Samples& samples);
void Map(Codec& codec, Order& order);
void Map(Codec& codec, ListedWorkload& listed);

}  // namespace peakgate

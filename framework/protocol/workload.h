#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "base/clock.h"
#include "peakgate/workload.h"

// What both ends know of a workload.
namespace peakgate {

class Codec;

// In the tool it holds the options alone, and cannot be called.
using internal::Description;

// What a workload says it does in one call; zero where it says nothing. Two workloads with
// different work are not compared.
struct DeclaredWork {
  double flops = 0;
  std::string precision;  // empty without flops
  double bytes = 0;
  double items = 0;
  double percentile = 0;  // as a share
  bool cold_cache = false;
  bool on_stream = false;  // the time is a GPU stream's, without the host's
  std::string command;     // of a command, its words and its rate's pattern
};

bool operator==(const DeclaredWork& a, const DeclaredWork& b);

struct CoreUse {
  // Threads that work side by side. Unlike `load`, a busy neighbour does not lower it.
  int cores = 1;
  double load = 0;           // CPU time / wall time
  bool caller_only = false;  // the calling thread does all the work, so it may be pinned
  int threads = 1;           // that ran at all, also by turns; not capped by the usable cores
};

// What a warm-up showed. Later sampling is planned from it.
struct Profile {
  Seconds time{};  // of one call
  Seconds cost{};  // of one call with its preparation
  CoreUse use;
  bool does_nothing = false;  // a call costs no more than an empty one
  bool on_device = false;
  Seconds first_call{};  // of this warm-up; zero where unknown
};

// A run of calls that gives one sample.
struct Slice {
  std::uint64_t lead_in = 0;  // untimed calls that bring the caches back first
  std::uint64_t calls = 1;
};

// The shared objects of a suite's process, under the paths that the loader reports.
struct LoadedLibraries {
  std::vector<std::string> linked;
  std::vector<std::string> opened;  // later, with dlopen
};

// The test, with the workload's name in brackets where it has one. It is the workload's key.
std::string KeyOf(const std::string& test, const std::string& workload);

// The name of a Sweep's workload, "sort n=1024", from the user's, and back.
std::string NameWithSize(const std::string& name, std::int64_t size);
std::string NameWithoutSize(const Description& description);

DeclaredWork WorkOf(const Description& description);
// The chosen percentile as a share: 0.99 for both 99 and 0.99.
std::optional<double> PercentileOf(const Description& description);
// How many calls fill `duration` at `cost` each; at least as many as the percentile needs.
std::uint64_t CallsFor(Seconds duration, Seconds cost, std::optional<double> percentile = {});

std::string_view NameOf(Precision precision);  // "fp32", "fp64"
// Whether it joins a GPU to the host or to another GPU.
bool IsLink(Level level);

void Map(Codec& codec, Profile& profile);
void Map(Codec& codec, Slice& slice);
void Map(Codec& codec, LoadedLibraries& libraries);

namespace internal {
void Map(Codec& codec, Description& description);
}  // namespace internal

}  // namespace peakgate

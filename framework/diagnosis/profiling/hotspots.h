#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "diagnosis/profiling/symbol_file.h"
#include "protocol/trace.h"

namespace peakgate {

// Names the code in files.
class Symbols {
 public:
  virtual ~Symbols() = default;
  virtual Function FunctionAt(const fs::path& file, std::uint64_t address);
  virtual std::optional<SourceLine> SourceAt(const fs::path& file, std::uint64_t address);

 private:
  std::map<fs::path, SymbolFile> files_;
};

struct CodePlace {
  fs::path file;
  bool is_own = false;  // the project's, not a third party's
  Function function;
  std::uint64_t address = 0;
  bool is_interpreter = false;
};

// Of the two functions, wherever they lie.
bool HaveSameInstructions(const CodePlace& a, const CodePlace& b);
// No place in memory makes the same instructions slower than this.
inline constexpr double kMostForAlignment = 3;

// One call stack, with the function that answers for its time: the innermost named one of the
// project's. So time in memcpy or in a sleep goes to the function that asked for it.
struct Hotspot {
  std::string owner;
  std::string inside;             // "waiting in usleep (libc.so.6)"; empty for the owner's own code
  std::vector<CodePlace> frames;  // the innermost first, up to the workload's body
  std::size_t owner_frame = 0;
  bool asleep = false;
  double share = 0;

  std::vector<PythonFrame> python;          // the innermost first, up to the benchmark
  std::optional<PythonFrame> python_owner;  // where a Python function answers for the time
  std::string roughly_inside;               // then `inside`, without the native function's name
};

inline constexpr const char* kWorkloadBody = "the workload's body";

// "memcpy (libc.so.6)"; for the project's own code, the name alone.
std::string NameWithFile(const CodePlace& place);
// Its function's name, or what else can be said of it.
std::string NameOfPlace(const CodePlace& place);

// The largest first. Time in peakgate itself, such as its wait for a device, is left out.
std::vector<Hotspot> FindHotspots(const Trace& trace,
                                  const std::function<bool(const fs::path&)>& is_own,
                                  Symbols& symbols);

}  // namespace peakgate

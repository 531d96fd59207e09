#pragma once

#include <optional>
#include <string>
#include <vector>

// `peakgate compare`: two programs, files or commands, with no repository.
namespace peakgate {

struct CompareOptions {
  std::string old_path;  // with `shell`, a command line
  std::string new_path;
  std::string filter = "*";
  std::optional<std::string> tolerance;
  std::vector<std::string> arguments;  // for both programs
  bool shell = false;
  std::string rate;
  std::string cost;
  std::string rows;
  std::string reset;
};

int CompareBenchmarks(const CompareOptions& options);
int CompareCommands(const CompareOptions& options);

}  // namespace peakgate

#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/system/files.h"

namespace peakgate {

// Where a path leads.
struct ResolvedPath {
  fs::path path;  // real; if a part of it is missing, as it would be
  fs::file_type type = fs::file_type::not_found;
  bool has_folder = true;       // that it could be made in
  std::vector<fs::path> links;  // that were followed

  bool exists() const { return type != fs::file_type::not_found; }
};

// A thread that is stopped in a system call.
class Tracee {
 public:
  explicit Tracee(pid_t thread);

  pid_t id() const { return thread_; }
  std::uint64_t Argument(int index) const { return arguments_.at(static_cast<std::size_t>(index)); }
  // Once the call has returned.
  std::int64_t result() const { return result_; }

  // Shorter than asked for where the memory ends.
  std::string BytesAt(std::uint64_t address, std::size_t size) const;
  std::string TextAt(std::uint64_t address) const;

  // As the kernel will, from an open folder or AT_FDCWD. An empty path is that open file itself.
  // Nothing for what is no file in a folder, such as a pipe.
  std::optional<ResolvedPath> Resolve(int folder, const std::string& path, bool follows_link) const;

  // Whether it keeps its memory and its files from a tracer, as a key agent does.
  bool IsHidden() const;

 private:
  pid_t thread_;
  std::array<std::uint64_t, 6> arguments_{};
  std::int64_t result_ = 0;
};

}  // namespace peakgate

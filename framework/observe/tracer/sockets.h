#pragma once

#include <sys/types.h>

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "core/system/files.h"

namespace peakgate {

struct SocketAddress {
  int port = 0;      // of IPv4 or IPv6
  std::string name;  // of a local socket: its path, or "@" and an abstract name

  bool is_path() const { return !name.empty() && !name.starts_with('@'); }
  // For a message.
  std::string Describe() const;
};

// From a sockaddr. Nothing for another family, or for one that leaves the choice to the kernel.
std::optional<SocketAddress> ParseSocketAddress(std::string_view bytes);

// The processes of this machine that serve it, as far as this user may see them.
std::set<pid_t> ServersAt(const SocketAddress& address);

// What a running process can be seen to be made of: its program and libraries, and the files among
// its arguments. Real paths.
std::set<fs::path> FilesOfProcess(pid_t process);

}  // namespace peakgate

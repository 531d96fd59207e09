#include "observe/tracer/sockets.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <cstddef>
#include <cstring>

#include "base/strings.h"
#include "core/system/error.h"
#include "core/system/paths.h"

namespace peakgate {
namespace {

// As /proc/<pid>/fd shows them.
std::set<std::string> ListeningSockets(const SocketAddress& address) {
  std::set<std::string> sockets;
  const auto add_from = [&](const char* table, std::size_t inode, const auto& matches) {
    for (const std::string& line : Split(ReadSmallFile(fmt::format("/proc/net/{}", table)), '\n')) {
      const std::vector<std::string> words = Split(line, ' ');
      if (words.size() > inode && matches(line, words)) {
        sockets.insert(fmt::format("socket:[{}]", words[inode]));
      }
    }
  };
  if (address.port == 0) {
    // The table has a path as its owner spelt it.
    const std::string name =
        address.is_path() ? fs::path(address.name).filename().native() : address.name;
    add_from("unix", 6, [&](const std::string& line, const auto& /*words*/) {
      return line.ends_with(" " + name) || line.ends_with(" ./" + name) ||
             (address.is_path() && line.ends_with("/" + name) &&
              address.name.ends_with(line.substr(line.rfind(' ') + 1)));
    });
    return sockets;
  }
  for (const char* table : {"tcp", "tcp6", "udp", "udp6"}) {
    add_from(table, 9, [&](const std::string& /*line*/, const std::vector<std::string>& words) {
      return words[1].ends_with(fmt::format(":{:04X}", address.port)) &&
             words[2].ends_with(":0000");
    });
  }
  return sockets;
}

}  // namespace

std::string SocketAddress::Describe() const {
  return port == 0 ? name : fmt::format("port {}", port);
}

std::optional<SocketAddress> ParseSocketAddress(std::string_view bytes) {
  sockaddr_in start{};
  if (bytes.size() <= sizeof start.sin_family) return std::nullopt;
  bytes.copy(reinterpret_cast<char*>(&start), sizeof start);
  if (start.sin_family == AF_UNIX) {
    std::string name(bytes.substr(sizeof start.sin_family));
    if (name.front() == '\0') name.front() = '@';
    name.resize(std::strlen(name.c_str()));
    return SocketAddress{.name = name};
  }
  // IPv6 has its port in the same place.
  if ((start.sin_family != AF_INET && start.sin_family != AF_INET6) || start.sin_port == 0) {
    return std::nullopt;
  }
  return SocketAddress{.port = ntohs(start.sin_port)};
}

std::set<pid_t> ServersAt(const SocketAddress& address) {
  const std::set<std::string> sockets = ListeningSockets(address);
  std::set<pid_t> servers;
  if (sockets.empty()) return servers;
  for (const fs::path& process : ChildrenOf("/proc")) {
    const std::optional<double> id = ParseNumber(process.filename().native());
    if (!id) continue;
    for (const fs::path& file : ChildrenOf(process / "fd")) {
      std::error_code closed;
      if (sockets.contains(fs::read_symlink(file, closed))) servers.insert(static_cast<pid_t>(*id));
    }
  }
  return servers;
}

std::set<fs::path> FilesOfProcess(pid_t process) {
  const fs::path folder = fmt::format("/proc/{}", process);
  std::set<fs::path> files;
  const auto add = [&](const fs::path& path) {
    std::error_code absent;
    if (fs::is_regular_file(path, absent)) files.insert(RealPath(path));
  };
  for (const std::string& line : Split(ReadSmallFile(folder / "maps"), '\n')) {
    const std::size_t path = line.find('/');
    if (path != std::string::npos && line.find(" r-xp ") < path) {
      // A program that was built again since it started is still today's.
      add(ReplaceAll(line.substr(path), " (deleted)", ""));
    }
  }
  for (const std::string& word : Split(ReadSmallFile(folder / "cmdline"), '\0')) {
    add(folder / "cwd" / word);
    // A Python module, as in "-m app.server" or "app.server:main".
    add(folder / "cwd" / (ReplaceAll(word.substr(0, word.find(':')), ".", "/") + ".py"));
  }
  return files;
}

}  // namespace peakgate

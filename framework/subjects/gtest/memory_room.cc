#include "subjects/gtest/memory_room.h"

#include <algorithm>
#include <limits>
#include <optional>
#include <string>

#include "core/system/text.h"

namespace peakgate {
namespace {

constexpr double kKibibyte = 1024;

// The number after `label` in a file of "label number ..." lines.
std::optional<double> NumberAfter(const fs::path& file, std::string_view label) {
  for (const std::string& line : Split(TryReadFile(file).value_or(""), '\n')) {
    if (!line.starts_with(label)) continue;
    const std::vector<std::string> words = Split(ReplaceAll(line, "\t", " "), ' ');
    if (words.size() >= 2 && words[0] == label) return ParseNumber(words[1]);
  }
  return std::nullopt;
}

// Page cache can be dropped, so only the anonymous memory counts against the limit.
double RoomInCgroups(const fs::path& mount, fs::path group, const char* limit_file,
                     std::string_view used_label) {
  double room = std::numeric_limits<double>::infinity();
  for (group = group.relative_path();; group = group.parent_path()) {
    const fs::path folder = mount / group;
    if (const auto limit = ParseNumber(TryReadFile(folder / limit_file).value_or(""))) {
      room = std::min(room, *limit - NumberAfter(folder / "memory.stat", used_label).value_or(0));
    }
    if (group.empty()) return room;
  }
}

}  // namespace

std::optional<double> OwnBytesOf(pid_t process, const fs::path& root) {
  const std::optional<double> kibibytes =
      NumberAfter(root / "proc" / std::to_string(process) / "status", "RssAnon:");
  return kibibytes ? std::optional(*kibibytes * kKibibyte) : std::nullopt;
}

int CopiesThatFit(pid_t process, const fs::path& root) {
  const std::optional<double> own = OwnBytesOf(process, root);
  return own ? CopiesOfBytesThatFit(*own, root) : 2;
}

int CopiesOfBytesThatFit(double bytes, const fs::path& root) {
  const std::optional<double> available = NumberAfter(root / "proc/meminfo", "MemAvailable:");
  if (!available) return 2;

  double room = *available * kKibibyte;
  const fs::path cgroups = root / "sys/fs/cgroup";
  for (const std::string& line : Split(TryReadFile(root / "proc/self/cgroup").value_or(""), '\n')) {
    const std::string group = line.substr(line.find(':', line.find(':') + 1) + 1);
    if (line.starts_with("0::")) {
      room = std::min(room, RoomInCgroups(cgroups, group, "memory.max", "anon"));
    } else if (line.find(":memory:") != std::string::npos) {
      room = std::min(
          room, RoomInCgroups(cgroups / "memory", group, "memory.limit_in_bytes", "total_rss"));
    }
  }
  constexpr double kHeadroom = 1.15;
  return static_cast<int>(std::clamp(room / (bytes * kHeadroom + 1), 0.0, 2.0));
}

}  // namespace peakgate

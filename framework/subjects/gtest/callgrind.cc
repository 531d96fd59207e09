#include "subjects/gtest/callgrind.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include "base/strings.h"
#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "elf/elf_file.h"

namespace peakgate {
namespace {

constexpr const char* kCountsFile = "counts";

}  // namespace

std::vector<std::string> CallgrindLauncher(const fs::path& folder) {
  return {"valgrind", "--command-line-only=yes", "--tool=callgrind", "--quiet", "--vgdb=no",
          // The set-up then runs at a fourth of its speed, not at a fiftieth.
          "--instr-atstart=no", "--dump-instr=yes", "--dump-line=no", "--compress-pos=no",
          "--compress-strings=no", "--collect-jumps=yes",
          "--callgrind-out-file=" + ReplaceAll(folder / kCountsFile, "%", "%%")};
}

std::map<fs::path, fs::path> CopiesWithoutDwarf5(const std::vector<fs::path>& files,
                                                 const fs::path& folder) {
  std::map<fs::path, fs::path> copies;
  for (const fs::path& file : files) {
    const std::optional<ElfFile> elf = ElfFile::TryOpen(file);
    if (!elf || elf->Section(".debug_str_offsets").empty()) continue;
    const fs::path copy = copies[file] =
        folder / HashText(file.native() + StampOfFile(file)) / file.filename();
    if (!fs::create_directories(copy.parent_path())) continue;
    fs::copy_file(file, copy);
    fs::permissions(copy, fs::perms::owner_write, fs::perm_options::add);
    const std::uint64_t names = elf->sections().at(elf->header().e_shstrndx).header.sh_offset;
    std::fstream bytes(copy, std::ios::in | std::ios::out | std::ios::binary);
    for (const ElfSection& section : elf->sections()) {
      if (section.name.starts_with(".debug_"))
        bytes.seekp(static_cast<std::streamoff>(names + section.header.sh_name)).put('_');
    }
  }
  return copies;
}

SimulatedCounts ParseCallgrindFile(const std::string& text) {
  SimulatedCounts counts{.trace = {.files = {""}}};  // the first would count as the project's own
  std::vector<std::string>& files = counts.trace.files;
  std::size_t file = 0;
  bool is_of_callee = false;
  bool is_whole = false;
  double jumps = 0;
  std::uint64_t target = 0;  // of those jumps; the next address is their source
  for (const std::string& line : Split(text, '\n')) {
    if (line.starts_with("ob=")) {
      file = static_cast<std::size_t>(std::find(files.begin(), files.end(), line.substr(3)) -
                                      files.begin());
      if (file == files.size()) files.push_back(line.substr(3));
    } else if (line.starts_with("jump=") || line.starts_with("jcnd=")) {
      jumps = std::strtod(line.c_str() + line.find('=') + 1, nullptr);
      target = std::strtoull(line.c_str() + line.find(' ') + 1, nullptr, 16);
    } else if (line.starts_with("0x") && target != 0) {
      // Valgrind runs a repeated string instruction as a jump to itself. A CPU counts it once.
      if (std::strtoull(line.c_str(), nullptr, 16) == target && !counts.trace.stacks.empty()) {
        counts.instructions -= jumps;
        counts.repeats += jumps;
        counts.trace.stacks.back().share -= jumps;
      }
      target = 0;
    } else if (line.starts_with("0x") && !is_of_callee) {
      char* rest = nullptr;
      const std::uint64_t address = std::strtoull(line.c_str(), &rest, 16);
      const double count = ParseNumber(Trim(rest)).value_or(0);
      counts.instructions += count;
      counts.trace.stacks.push_back({.frames = {{file, address}}, .share = count});
    }
    // The line after a call has the cost of all that the callee did.
    is_of_callee = line.starts_with("calls=");
    is_whole |= line.starts_with("totals:");
  }
  if (!is_whole) throw Error("Valgrind's output file is truncated");
  for (TracedStack& stack : counts.trace.stacks) stack.share /= counts.instructions;
  return counts;
}

SimulatedCounts ReadCallgrindCounts(const fs::path& folder) {
  std::vector<SimulatedCounts> parts;
  while (const auto text =
             TryReadFile(folder / fmt::format("{}.{}", kCountsFile, parts.size() + 1))) {
    parts.push_back(ParseCallgrindFile(*text));
  }
  if (parts.size() < 2) throw Error("Valgrind wrote no counts");
  SimulatedCounts counts{.trace = parts.front().trace};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    counts.instructions += 2 * i < parts.size() ? parts[i].instructions : -parts[i].instructions;
    counts.repeats += parts[i].repeats;
  }
  counts.instructions = std::max(counts.instructions, 0.0);
  return counts;
}

}  // namespace peakgate

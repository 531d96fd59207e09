#include "commands/why/patch.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>

#include "core/system/content_hash.h"
#include "core/system/encoding.h"
#include "core/system/error.h"
#include "core/system/paths.h"
#include "core/system/text.h"

namespace peakgate::why {
namespace {

// `git apply` passes over the heading, whose hash shows whether the rest has been edited.
std::string WithPatchHeading(const std::string& patch) {
  return fmt::format("Written by peakgate why, as {:.12}. It undoes a slowdown.\n{}",
                     HashText(patch), patch);
}

bool IsUneditedPatch(const fs::path& file) {
  constexpr std::uintmax_t kMostBytes = 256 << 20;
  if (fs::file_size(file) > kMostBytes) return false;
  const std::string text = TryReadFile(file).value_or("");
  return text == WithPatchHeading(text.substr(text.find('\n') + 1));
}

}  // namespace

void RequirePlaceForPatch(const fs::path& file) {
  const std::string name = Printable(file.native());
  if (HasEntry(file) && (TypeOfEntry(file) != fs::file_type::regular ||
                         (!fs::is_empty(file) && !IsUneditedPatch(file))))
    throw Error("--patch {}: it exists, and is not as peakgate wrote it; name a new file", name);
  if (::access((PlainPath(file).parent_path() / ".").c_str(), W_OK) != 0)
    throw Error("--patch {}: cannot write in its folder: {}", name, ErrnoText(errno));
}

void HandOverPatch(const std::string& patch, const fs::path& file, const fs::path& root) {
  if (file.empty()) {
    fmt::print("  {:<10}To get it, add --patch FILE.\n", "patch");
  } else {
    RequirePlaceForPatch(file);  // the search may have taken an hour
    WriteFileAtomically(file, WithPatchHeading(patch));
    const std::string command = RealPath(".") == root
                                    ? "git apply " + ShellQuote(file.native())
                                    : fmt::format("git -C {} apply {}", ShellQuote(root.native()),
                                                  ShellQuote(PlainPath(file).native()));
    fmt::print("  {:<10}{}\n", "apply", Printable(command));
  }
}

// The lines around them are left out, since they have nothing to do with it and may hold a secret.
void ShowChangedLines(const std::string& patch) {
  constexpr std::size_t kMostLines = 60;
  std::vector<std::string> shown;
  for (const std::string& line : Split(patch, '\n')) {
    if (line.starts_with("@@ ")) shown.push_back(line.substr(0, line.find("@@", 2) + 2));
    if (line.starts_with('+') || line.starts_with('-')) shown.push_back(line);
  }
  if (shown.empty() || shown.size() > kMostLines) return;
  fmt::print("\n");
  for (const std::string& line : shown)
    fmt::print("{}\n", Printable(RepairUtf8(ReplaceAll(ReplaceAll(line, "\t", "    "), "\r", ""))));
}

}  // namespace peakgate::why

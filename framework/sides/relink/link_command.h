#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/system/process.h"

namespace peakgate {

// How a build system linked one program or shared library.
struct LinkCommand {
  fs::path build_dir;
  fs::path directory;              // in which it runs
  std::vector<std::string> words;  // without its output, and without options that write others
};

// From the build folder that the file lies in: Ninja's, or that of CMake's Makefiles. Nothing where
// there is none, or it does not make the file. `secrets` are those of a rebuild.
std::optional<LinkCommand> FindLinkCommand(const fs::path& file, const Variables& secrets);

// Whether the word names an object, a static library, or a list of those.
bool IsLinkInput(const std::string& word);

// The file that such a word stands for, as far as it can be found.
fs::path FileOfInput(const LinkCommand& link, const std::string& word);

}  // namespace peakgate

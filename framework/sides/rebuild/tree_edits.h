#pragma once

#include <map>
#include <set>
#include <string>

#include "core/system/files.h"

namespace peakgate {

// Files that differ from a commit's, by their path from the root. Each has the file or link to copy
// there, or the empty path where it is removed.
using TreeEdits = std::map<std::string, fs::path>;

// Of the names, kinds and contents.
std::string HashOfEdits(const TreeEdits& edits);

struct EditedFiles {
  std::set<std::string> names;
  bool adds_or_removes = false;
};

// Touches only what differs, so that a build goes on from there. Throws Error.
EditedFiles WriteEdits(const TreeEdits& edits, const fs::path& root);

bool IsExecutableFile(const fs::path& file);
// Of a file, or of a link itself; empty for anything else.
std::string DescribeFileOrLink(const fs::path& path);

}  // namespace peakgate

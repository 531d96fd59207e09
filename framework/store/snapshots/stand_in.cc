#include "store/snapshots/stand_in.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "elf/loader_patches.h"

namespace peakgate {
namespace {

void RemoveFile(const std::string& file) { ::unlink(file.c_str()); }

// Returns a folder of links to those of its libraries that differ from today's, if there are any.
fs::path KeepOnlyWhatDiffers(const fs::path& folder, const std::vector<fs::path>& todays,
                             const fs::path& links) {
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
    const fs::path& copy = entry.path();
    if (std::none_of(todays.begin(), todays.end(), [&](const fs::path& file) {
          return file.filename() == copy.filename() && IsCopyOf(copy, file);
        })) {
      fs::create_directories(links);
      fs::create_symlink(copy, links / copy.filename());
    }
  }
  return links;
}

}  // namespace

StandIn::StandIn(OldProgram old, const Suite& today, const std::vector<fs::path>& todays_libraries)
    : program_(std::move(old)) {
  if (!program_.own_libraries.empty()) {
    program_.own_libraries =
        KeepOnlyWhatDiffers(program_.own_libraries, todays_libraries, links_.path() / "own");
    program_.third_party_libraries = KeepOnlyWhatDiffers(
        program_.third_party_libraries, todays_libraries, links_.path() / "third-party");
  }
  const std::size_t length = today.executable.filename().native().size();
  std::string name = "." + HashText(links_.path().native());
  name.resize(std::max<std::size_t>(length, 3), '_');
  const fs::path copy = today.executable.parent_path() / name;
  std::error_code error;
  if (!fs::copy_file(program_.executable, copy, error)) {
    throw Error("{}: cannot write: {}", copy.string(), error.message());
  }
  program_.executable = copy;
  last_resort_.emplace(RemoveFile, copy);
}

StandIn::~StandIn() { RemoveFile(program_.executable); }

}  // namespace peakgate

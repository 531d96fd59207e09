#include "sides/todays_program.h"

#include <algorithm>

#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "core/system/paths.h"
#include "sides/tree/old_program.h"

namespace peakgate {
namespace {

bool IsSameFile(const fs::path& a, const fs::path& b) {
  std::error_code absent;
  return fs::equivalent(a, b, absent);
}

// A step of the build may copy or strip a library.
bool IsFreshCopy(const fs::path& copy, const fs::path& built, const Suite& today) {
  std::error_code absent;
  return (IsInside(copy, today.build_dir) || IsInside(copy, today.source_dir)) &&
         (fs::last_write_time(copy, absent) >= fs::last_write_time(built, absent) ||
          HashFile(copy) == HashFile(built));
}

}  // namespace

void CheckTodaysLibraries(const Suite& today, const std::vector<fs::path>& loaded) {
  for (const fs::path& built : today.libraries) {
    const auto is_built = [&](const fs::path& file) { return IsSameFile(file, built); };
    if (std::any_of(loaded.begin(), loaded.end(), is_built)) continue;
    for (const fs::path& file : loaded) {
      // The name that it was loaded by may be that of a link beside it.
      if (!is_built(built.parent_path() / file.filename()) || IsFreshCopy(file, built, today)) {
        continue;
      }
      throw Error(
          "{} loaded {} in place of {}, which was just built, so today's code would not be "
          "measured; look at LD_LIBRARY_PATH and CMAKE_BUILD_WITH_INSTALL_RPATH",
          today.name, file.string(), built.string());
    }
  }
}

std::map<std::string, std::string> HashesOfInputs(const Suite& suite,
                                                  const std::set<fs::path>& files) {
  constexpr std::size_t kMostFiles = 200;
  constexpr std::uintmax_t kMostBytes = 256 << 20;
  const fs::path source = RealPath(suite.source_dir);
  const fs::path build = RealPath(suite.build_dir);
  std::map<std::string, std::string> hashes;
  std::uintmax_t bytes = 0;
  for (const fs::path& path : files) {
    if ((!IsAtOrBelow(path, source) && !IsAtOrBelow(path, build)) ||
        TypeOfEntry(path) != fs::file_type::regular || bytes + fs::file_size(path) > kMostBytes ||
        IsInPackagesBelow(source, path) || path.native().find("/.git/") != std::string::npos) {
      continue;
    }
    bytes += fs::file_size(path);
    hashes[path] = HashUnlessKnown(path);
    if (hashes.size() == kMostFiles) break;
  }
  return hashes;
}

std::string HashOfBuild(const Suite& suite) {
  std::string hashes;
  const auto add = [&](const fs::path& file) {
    if (fs::is_regular_file(file)) hashes += HashUnlessKnown(file);
  };
  add(suite.executable);
  for (const fs::path& file : suite.libraries) add(file);
  for (const fs::path& file : suite.runtime_files) add(file);
  return HashText(hashes);
}

}  // namespace peakgate

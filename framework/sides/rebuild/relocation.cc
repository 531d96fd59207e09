#include "sides/rebuild/relocation.h"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/system/paths.h"
#include "core/system/text.h"

namespace peakgate {
namespace {

// What may stand around a path in a flag.
constexpr std::string_view kAroundPath = " \"',=:";

bool NamesOutput(const std::string& name) {
  return MatchesFilter(name,
                       "*_OUTPUT_DIRECTORY*:EXECUTABLE_OUTPUT_PATH:LIBRARY_OUTPUT_PATH:"
                       "FETCHCONTENT_BASE_DIR:VCPKG_INSTALLED_DIR");
}

// A package manager may have put it into the build folder.
bool IsBuildInput(const std::string& name, const fs::path& path) {
  std::error_code error;
  if (fs::is_regular_file(path, error) ||
      MatchesFilter(
          name, "*_PATH:*_ROOT:*_ROOT_DIR:*INCLUDE*:*FLAGS*:VCPKG_*:FETCHCONTENT_SOURCE_DIR_*")) {
    return true;
  }
  for (fs::directory_iterator it(path, error), end; !error && it != end; it.increment(error)) {
    if (MatchesPattern(it->path().filename().native(), "*onfig.cmake")) return true;
  }
  return false;
}

std::optional<fs::path> MovedPath(const std::string& name, const fs::path& path,
                                  const Checkout& today, const Checkout& other) {
  std::optional<fs::path> kept =
      FolderMap({today.root, today.project}, other).Move(PlainPath(path));
  std::optional<fs::path> built = FolderMap({.build = today.build}, other).Move(PlainPath(path));
  if (built && !(kept && IsInside(today.project, today.build))) {
    // The commit's "setup" may have made its own.
    const bool has_own = PathExists(*built) && !fs::is_empty(*built);
    return IsBuildInput(name, path) && !has_own ? std::nullopt : built;
  }
  if (kept && PathExists(*kept)) return kept;
  return std::nullopt;
}

// One element of a list: a path, or flags with paths in them.
std::string MovedElement(const std::string& name, const std::string& text, const Checkout& today,
                         const Checkout& other) {
  std::string moved;
  std::size_t done = 0;
  for (std::size_t start = text.find('/'); start != std::string::npos;
       start = text.find('/', done)) {
    // A path may hold spaces, so it is the longest stretch that exists.
    std::size_t end = std::min(text.find_first_of(kAroundPath, start), text.size());
    for (std::size_t cut = end; cut < text.size();) {
      cut = std::min(text.find_first_of(kAroundPath, cut + 1), text.size());
      const fs::path longer = text.substr(start, cut - start);
      if (PathExists(longer) ||
          (start == 0 && cut == text.size() && !PathExists(text.substr(0, end)))) {
        end = cut;
      }
    }
    const fs::path path = text.substr(start, end - start);
    // After "-I" a slash starts a path; after a plain word it continues a relative one.
    const std::size_t word = text.find_last_of(kAroundPath, start) + 1;
    const bool absolute = word == start || text[word] == '-';
    moved += text.substr(done, start - done);
    moved += absolute ? MovedPath(name, path, today, other).value_or(path) : path;
    done = end;
  }
  return moved + text.substr(done);
}

}  // namespace

CacheVariables Relocate(CacheVariables options, const Checkout& today, const Checkout& other) {
  for (auto& [name, entry] : options) {
    if (NamesOutput(name) && entry.value.starts_with('/')) {
      entry.value = FolderMap({.build = today.build}, other)
                        .Move(PlainPath(entry.value))
                        .value_or(other.build / "outputs" / fs::path(entry.value).filename());
      continue;
    }
    std::string moved;
    for (std::size_t start = 0; start <= entry.value.size();) {
      const std::size_t end = std::min(entry.value.find(';', start), entry.value.size());
      if (start > 0) moved += ';';
      moved += MovedElement(name, entry.value.substr(start, end - start), today, other);
      start = end + 1;
    }
    entry.value = moved;
  }
  return options;
}

}  // namespace peakgate

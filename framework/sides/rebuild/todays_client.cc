#include "sides/rebuild/todays_client.h"

#include <fmt/format.h>
#include "core/system/paths.h"
#include "core/system/text.h"
#include "sides/cache/cache_layout.h"
#include "sides/rebuild/cmake_cache.h"

namespace peakgate {
namespace {

bool IsInstalled(const Suite& today) { return PathExists(today.client / "peakgateConfig.cmake"); }
fs::path SourcesOf(const Suite& today) { return today.client.parent_path().parent_path(); }

std::string LoadingCode(const Suite& today) {
  if (IsInstalled(today)) return CMakeCall("include", {today.client / "peakgateConfig.cmake"});
  return "if(NOT TARGET peakgate::peakgate)\n" +
         CMakeCall("set", {"peakgate_sources", SourcesOf(today)}) +
         "add_subdirectory(\"${peakgate_sources}\" "
         "\"${CMAKE_BINARY_DIR}/peakgate/client\")\nendif()\n";
}

// As a project of that name, an installed package also has the targets without a namespace.
std::string ListsOfStandIn(const Suite& today) {
  return (IsInstalled(today) ? "cmake_minimum_required(VERSION 3.22)\nproject(peakgate CXX)\n"
                             : "") +
         LoadingCode(today);
}

// False where it has been replaced already, or is not the tree's to change.
bool ReplaceCopy(const Suite& today, const Checkout& old, const fs::path& folder) {
  const fs::path lists = folder / "CMakeLists.txt";
  if (!IsInside(folder, old.base) || IsInside(old.project, folder) ||
      TryReadFile(lists) == ListsOfStandIn(today))
    return false;
  WriteFileQuickly(lists, ListsOfStandIn(today));
  return true;
}

}  // namespace

void OfferTodaysClient(const Suite& today, const Checkout& user, const Checkout& old,
                       const fs::path& entry, Command& configure) {
  if (today.client.empty()) return;
  const fs::path folder = entry / "client";
  WriteFileQuickly(folder / "CMakeLists.txt", ListsOfStandIn(today));
  WriteFileQuickly(folder / "peakgateConfig.cmake", LoadingCode(today));
  WriteFileQuickly(folder / "peakgateConfigVersion.cmake",
                   "set(PACKAGE_VERSION ${PACKAGE_FIND_VERSION})\nset(PACKAGE_VERSION_COMPATIBLE "
                   "TRUE)\nset(PACKAGE_VERSION_EXACT TRUE)\n");
  for (const char* name : {"peakgate_DIR", "FETCHCONTENT_SOURCE_DIR_PEAKGATE"}) {
    configure.arguments.push_back(fmt::format("-D{}:PATH={}", name, folder.native()));
  }
  if (IsInstalled(today)) return;
  const std::optional<fs::path> own =
      FolderMap({user.root, user.project}, old).Move(SourcesOf(today));
  if (own == old.project) {  // the project is peakgate itself
    RemoveFolder(*own / "framework");
    fs::create_directory_symlink(today.client.parent_path(), *own / "framework");
  } else if (own && !IsAtOrBelow(*own, old.build) && PathExists(*own)) {
    ReplaceCopy(today, old, *own);
  }
}

bool ReplaceOwnClient(const Suite& today, const Checkout& old) {
  const std::string own =
      CachedValue(ParseCMakeCache(TryReadFile(old.build / "CMakeCache.txt").value_or("")),
                  "peakgate_SOURCE_DIR");
  return !today.client.empty() && !own.empty() && ReplaceCopy(today, old, own);
}

}  // namespace peakgate

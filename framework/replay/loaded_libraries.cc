#include "replay/loaded_libraries.h"

#include <link.h>

#include <algorithm>

namespace peakgate {
namespace {

std::vector<fs::path> SharedObjects() {
  std::vector<fs::path> files;
  ::dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* list) {
        const fs::path name = info->dlpi_name;
        // The program itself and the vDSO have no folder.
        if (name.has_parent_path()) {
          static_cast<std::vector<fs::path>*>(list)->push_back(fs::absolute(name));
        }
        return 0;
      },
      &files);
  return files;
}

// Taken before the program's own initialisers can call dlopen.
__attribute__((init_priority(101))) const std::vector<fs::path> kLinkedObjects = SharedObjects();

}  // namespace

LoadedLibraries ListLoadedLibraries() {
  LoadedLibraries libraries{kLinkedObjects, SharedObjects()};
  std::erase_if(libraries.opened, [](const fs::path& file) {
    return std::find(kLinkedObjects.begin(), kLinkedObjects.end(), file) != kLinkedObjects.end();
  });
  return libraries;
}

std::vector<fs::path> AllOf(const LoadedLibraries& libraries) {
  std::vector<fs::path> all = libraries.linked;
  all.insert(all.end(), libraries.opened.begin(), libraries.opened.end());
  return all;
}

}  // namespace peakgate

#include "observe/preloading.h"

#include "core/system/paths.h"
#include "core/system/process.h"
#include "elf/libraries.h"

namespace peakgate {

fs::path OwnLibrary(const char* name) {
  // As it is installed, and as it is built.
  for (const char* folder : {PEAKGATE_LIBRARIES_FROM_BIN, "../lib"}) {
    fs::path library = (ThisExecutable().parent_path() / folder / name).lexically_normal();
    if (PathExists(library)) return library;
  }
  return {};
}

void Preload(const fs::path& library, const fs::path& scratch, Variables& variables) {
  const auto prepend = [&](const char* name, const std::string& entry) {
    std::string& list = variables[name];
    list = list.empty() ? entry : entry + ":" + list;
  };
  if (variables["LD_PRELOAD"].find(library.filename().native()) != std::string::npos) return;
  if (library.native().find_first_of(" :") == std::string::npos) {
    prepend("LD_PRELOAD", library);
  } else {
    prepend("LD_LIBRARY_PATH", FolderOfLinks(scratch, {library}));
    prepend("LD_PRELOAD", library.filename());
  }
  prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
}

}  // namespace peakgate

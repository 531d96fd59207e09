#include "commands/bundle/libraries.h"

#include <algorithm>
#include <fstream>
#include <utility>

#include "commands/bundle/manifest.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "elf/elf_file.h"
#include "elf/libraries.h"

namespace peakgate {
namespace {

constexpr const char* kCRuntimeNames =
    "libc.so.6 libm.so.6 libmvec.so.1 libdl.so.2 libpthread.so.0 librt.so.1 libutil.so.1 "
    "libresolv.so.2 libanl.so.1";

bool MatchesAnyPattern(const std::string& name, const std::vector<std::string>& patterns) {
  return std::any_of(patterns.begin(), patterns.end(),
                     [&](const std::string& pattern) { return MatchesPattern(name, pattern); });
}

ElfInterpreter InterpreterOf(const fs::path& program) {
  const ElfFile file(program);
  if (!file.interpreter()) throw Error("{}: not a dynamically linked program", program.string());
  return *file.interpreter();
}

}  // namespace

LinkedLibraries LibrariesForBundle(const fs::path& program, const fs::path& directory,
                                   Variables variables) {
  const fs::path loader = LoaderOf(program);
  variables.erase("LD_PRELOAD");
  LinkedLibraries libraries = FindLinkedLibraries(program, variables, directory);
  if (!libraries.damage.empty()) {
    throw Error("{} cannot be loaded: {}", program.string(), libraries.damage.front());
  }
  for (const auto& [name, file] : std::exchange(libraries.by_name, {})) {
    libraries.by_name[fs::path(name).filename()] = file;
  }
  libraries.by_name[loader.filename()] = loader;
  return libraries;
}

std::string BundleFolderFor(const std::string& name, const std::vector<std::string>& leave_out) {
  static const std::vector<std::string> kVendors = Split(
      "libcublas* libnvblas* libhipblas* librocblas* librocsolver* libamdhip64* libamd_comgr* "
      "librocprofiler-register*",
      ' ');
  if (name.starts_with("ld-linux") || MatchesAnyPattern(name, Split(kCRuntimeNames, ' '))) {
    return kBundleCRuntime;
  }
  if (MatchesAnyPattern(name, {"libstdc++.so*", "libgcc_s.so*"})) return kBundleCxxRuntime;
  const bool of_host = IsHostLibrary(name) || MatchesAnyPattern(name, kVendors) ||
                       MatchesAnyPattern(name, leave_out);
  return of_host ? "" : kBundleLibraries;
}

std::vector<fs::path> CRuntimeBeside(const fs::path& libc) {
  std::vector<fs::path> files;
  for (const std::string& name : Split(kCRuntimeNames, ' ')) {
    if (name.starts_with("libmvec")) continue;  // large, and no driver needs it
    if (fs::exists(libc.parent_path() / name)) files.push_back(libc.parent_path() / name);
  }
  return files;
}

fs::path LoaderOf(const fs::path& program) { return InterpreterOf(program).path; }

void SetLoaderOf(const fs::path& program, const std::string& loader) {
  const ElfInterpreter old = InterpreterOf(program);
  std::fstream file(program, std::ios::binary | std::ios::in | std::ios::out);
  file.seekp(static_cast<std::streamoff>(old.offset));
  if (loader.size() >= old.room || !file.write(loader.c_str(), std::ssize(loader) + 1).flush()) {
    throw Error("{}: cannot make it use the loader {}", program.string(), loader);
  }
}

}  // namespace peakgate

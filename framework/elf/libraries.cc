#include "elf/libraries.h"

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "core/system/paths.h"
#include "core/system/text.h"

namespace peakgate {

std::vector<fs::path> AllOf(const LoadedLibraries& libraries) {
  std::vector<fs::path> all(libraries.linked.begin(), libraries.linked.end());
  all.insert(all.end(), libraries.opened.begin(), libraries.opened.end());
  return all;
}

std::map<fs::path, fs::path> NamesByRealPath(const LoadedLibraries& libraries) {
  std::map<fs::path, fs::path> names;
  for (const fs::path& file : AllOf(libraries)) names.emplace(RealPath(file), file);
  return names;
}

fs::path FolderOfLinks(const fs::path& parent, const std::vector<fs::path>& files) {
  std::string key;
  for (const fs::path& file : files) key.append(fs::absolute(file)).push_back('\0');
  fs::path folder = parent / "links" / HashText(key);
  for (const fs::path& file : files) {
    if (HasEntry(folder / file.filename())) continue;
    std::error_code error;
    fs::create_directories(folder, error);
    if (!error) fs::create_symlink(fs::absolute(file), folder / file.filename(), error);
    if (error && error != std::errc::file_exists) {
      throw Error("{}: cannot write: {}", folder.string(), error.message());
    }
  }
  return folder;
}

bool IsPreloadLibrary(const fs::path& file) {
  return file.filename() == "libpeakgate_preload.so" || file.filename() == "libpeakgate_heap.so";
}

bool IsHostLibrary(const fs::path& library) {
  // Patterns on the name before ".so". Up to glibc 2.33 its files are named like "libc-2.31.so".
  static constexpr std::array<std::string_view, 9> kNames = {
      "ld:ld64:ld-linux*:ld-musl*:linux-vdso*:linux-gate:libc.musl*",
      "libc:libm:libmvec:libdl:libpthread:librt:libutil:libresolv:libanl:libnsl",
      "libnss_*:libthread_db:libBrokenLocale:libc_malloc_debug:libgcc_s",
      "libasan:libhwasan:liblsan:libtsan:libubsan:libclang_rt.*",
      "libcuda:libcudadebugger:libnvidia-*:libnvcuvid:libnvoptix:lib*_nvidia:libdxcore",
      "libhsa-runtime64:libhsakmt:libdrm:libdrm_*:libze_intel_*:libigdrcl:*_dri",
      "libhsa-amd-*:libamd_smi:librocm_smi64:libnvrm_*:libnvos:libnvdxgdmal",
      // Not drivers, but they find their kernels in folders beside them, which a copy would lack.
      "librocblas:libhipblaslt:libhipsparselt:libMIOpen:librocfft", "vgpreload_*"};
  std::string name = library.filename();
  name.resize(std::min({name.size(), name.find(".so"), name.find("-2.")}));
  // MatchesFilter would take the dash in a name for the start of its negative part.
  const auto listed = [&name](std::string_view list) {
    const std::vector<std::string> patterns = Split(list, ':');
    return std::any_of(patterns.begin(), patterns.end(), [&name](const std::string& pattern) {
      return MatchesPattern(name, pattern);
    });
  };
  return IsPreloadLibrary(library) || library.parent_path().filename() == "gconv" ||
         std::any_of(kNames.begin(), kNames.end(), listed);
}

}  // namespace peakgate

#include "gate/gpu_use.h"

#include <fmt/format.h>
#include <algorithm>
#include <utility>
#include "base/strings.h"
#include "elf/elf_file.h"
#include "elf/libraries.h"
#include "machine/gpu/gpu_fingerprint.h"
#include "store/records/environment.h"

namespace peakgate {
namespace {

// A runtime holds the names of its errors, and that of the driver which it opens.
bool HidesItsRuntime(const ElfFile& library) {
  const std::string_view constants = library.Section(".rodata");
  const auto holds = [&](std::string_view text) {
    return constants.find(text) != std::string_view::npos;
  };
  const auto is_way_in = [](const ElfSymbol& symbol) {
    return symbol.is_defined && symbol.name == "cudaGetLastError";
  };
  return holds("libcuda.so.1") && holds("cudaErrorInvalidConfiguration") &&
         std::none_of(library.Symbols().begin(), library.Symbols().end(), is_way_in);
}

}  // namespace

std::vector<fs::path> StrippedRuntimes(const Suite& suite, const LoadedLibraries& libraries) {
  std::vector<fs::path> files = AllOf(libraries);
  const auto is_driver = [](const fs::path& file) {
    return file.filename().native().starts_with("libcuda.so");
  };
  if (std::none_of(files.begin(), files.end(), is_driver)) return {};
  std::erase_if(files, [&](const fs::path& file) {
    // NVIDIA's own libraries return a failed launch to their caller, wherever they are kept.
    if (!BelongsToProject(file, suite) ||
        MatchesFilter(file.filename().native(),
                      "libcublas*:libcudnn*:libcufft*:libcurand*:libcusolver*:libcusparse*:"
                      "libcutensor*:libnccl*:libnpp*")) {
      return true;
    }
    const std::optional<ElfFile> library = ElfFile::TryOpen(file);
    return !library || !HidesItsRuntime(*library);
  });
  return files;
}

void BeginGpuUse(Assertion& assertion, const std::vector<Gpu>& gpus) {
  assertion.devices = assertion.device_list->Of(gpus);
  assertion.gpu = assertion.device_list->FactsOf(assertion.devices);
  std::vector<GpuAttributes> attributes;
  attributes.reserve(assertion.devices.size());
  for (const Device* device : assertion.devices) attributes.push_back(device->attributes());
  assertion.project.fingerprint = WithGpus(assertion.project.fingerprint, attributes);

  assertion.watch = std::make_unique<LoadWatch>(assertion.devices);
}

void EndGpuUse(Assertion& assertion) {
  if (!assertion.watch) return;
  std::exchange(assertion.watch, nullptr)->Finish(*assertion.gpu);
  assertion.has_used_gpus = true;
}

}  // namespace peakgate

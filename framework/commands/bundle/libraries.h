#pragma once

#include <string>
#include <vector>

#include "base/variables.h"
#include "core/system/files.h"
#include "elf/loader.h"

// What a program loads, and where in a bundle each library belongs.
namespace peakgate {

// Both are used only on a host whose own are too old: its driver may need newer ones than ours.
inline constexpr const char* kBundleCRuntime = "c-runtime";
inline constexpr const char* kBundleCxxRuntime = "cxx-runtime";

// Set by a bundle's scripts to its own loader, when they chose its C runtime.
inline constexpr const char* kBundleLoaderVariable = "PEAKGATE_INTERNAL_LOADER";

// What a program loads when it starts in `directory` with nothing preloaded. `by_name` also has its
// loader, and its names have no folders. Throws Error for a library that cannot be read.
LinkedLibraries LibrariesForBundle(const fs::path& program, const fs::path& directory,
                                   Variables variables);

// The bundle's folder for a library. Empty for one that the host must have: a driver, the rest of
// ROCm, which must match it, a vendor's BLAS, or a name that matches `leave_out`.
std::string BundleFolderFor(const std::string& name, const std::vector<std::string>& leave_out);

// The parts of the C runtime beside `libc` that a driver may ask for.
std::vector<fs::path> CRuntimeBeside(const fs::path& libc);

// The loader that the program names. Throws Error for a file that names none.
fs::path LoaderOf(const fs::path& program);
// `loader` must be no longer than the name that it replaces.
void SetLoaderOf(const fs::path& program, const std::string& loader);

}  // namespace peakgate

#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/variables.h"
#include "core/system/files.h"

// Finds libraries by the rules of glibc's loader. It only reads files: `ldd` would run the loader
// that the program names.
namespace peakgate {

struct MissingLibrary {
  std::string name;
  std::string needed_by;
  std::string other_version;  // one that is there instead, if any
};

// A library that is too old for a file that uses it.
struct MissingVersion {
  fs::path library;
  std::string version;  // "GLIBC_2.34"
  fs::path needed_by;
};

struct LinkedLibraries {
  std::vector<fs::path> found;  // in the order of loading
  // By the name that a file asks for. Empty when it is not found.
  std::map<std::string, fs::path> by_name;
  std::vector<MissingLibrary> missing;
  std::vector<MissingVersion> missing_versions;
  std::vector<std::string> damage;  // the Error of each one that is found but cannot be read
};

// `directory` is where the program would start, if not here. Throws Error when `file` itself cannot
// be read.
LinkedLibraries FindLinkedLibraries(const fs::path& file, const Variables& variables,
                                    const fs::path& directory = {});

// For a program that gives no folders of its own. Empty when there is none.
fs::path FindLibrary(const std::string& name, const Variables& variables);

// Whether the file lies in one of the distribution's folders, once links are resolved.
bool IsInSystemFolder(const fs::path& file);

}  // namespace peakgate

#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace peakgate {

struct CacheVariable {
  std::string type;
  std::string value;
  std::string help;
};

// Entries of a CMakeCache.txt, by name.
using CacheVariables = std::map<std::string, CacheVariable>;

CacheVariables ParseCMakeCache(std::string_view text);

// Empty when there is no such entry.
std::string CachedValue(const CacheVariables& variables, const std::string& name);

// Whether the entry names a compiler or the build program.
bool IsToolEntry(const std::string& name);

// "-DNAME:TYPE=value" for each.
std::vector<std::string> DefineArguments(const CacheVariables& variables);

// -G, -A and -T, as that build folder had them.
std::vector<std::string> GeneratorArguments(const CacheVariables& variables);

}  // namespace peakgate

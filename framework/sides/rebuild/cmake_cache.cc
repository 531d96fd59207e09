#include "sides/rebuild/cmake_cache.h"

#include <fmt/format.h>

#include <utility>

#include "core/system/text.h"

namespace peakgate {

CacheVariables ParseCMakeCache(std::string_view text) {
  CacheVariables variables;
  std::string help;
  for (const std::string& line : Split(text, '\n')) {
    if (line.starts_with("//")) help += line.substr(2);
    if (line.starts_with("//") || line.starts_with('#')) continue;
    // A name that holds a colon is quoted.
    const std::size_t quote = line.starts_with('"') ? 1 : 0;
    const std::size_t colon = line.find(':', quote == 1 ? line.find('"', 1) : 0);
    const std::size_t equals = line.find('=', colon);
    if (equals == std::string::npos) continue;
    // So is a value that ends in a space.
    std::string value = line.substr(equals + 1);
    if (value.size() >= 2 && value.front() == '\'' && value.back() == '\'') {
      value = value.substr(1, value.size() - 2);
    }
    variables[line.substr(quote, colon - 2 * quote)] = {line.substr(colon + 1, equals - colon - 1),
                                                        value, std::exchange(help, {})};
  }
  return variables;
}

std::string CachedValue(const CacheVariables& variables, const std::string& name) {
  const auto found = variables.find(name);
  return found == variables.end() ? "" : found->second.value;
}

bool IsToolEntry(const std::string& name) {
  return MatchesFilter(name, "CMAKE_*_COMPILER:CMAKE_*_COMPILER_ARG1:CMAKE_MAKE_PROGRAM");
}

std::vector<std::string> DefineArguments(const CacheVariables& variables) {
  std::vector<std::string> arguments;
  arguments.reserve(variables.size());
  for (const auto& [name, entry] : variables) {
    arguments.push_back(
        fmt::format("-D{0}{1}{0}:{2}={3}{4}{3}", name.find(':') == std::string::npos ? "" : "\"",
                    name, entry.type, entry.value.ends_with(' ') ? "'" : "", entry.value));
  }
  return arguments;
}

std::vector<std::string> GeneratorArguments(const CacheVariables& variables) {
  std::vector<std::string> arguments;
  for (const auto& [option, name] :
       {std::pair("-G", "CMAKE_GENERATOR"), std::pair("-A", "CMAKE_GENERATOR_PLATFORM"),
        std::pair("-T", "CMAKE_GENERATOR_TOOLSET")}) {
    const std::string value = CachedValue(variables, name);
    if (!value.empty()) arguments.insert(arguments.end(), {option, value});
  }
  return arguments;
}

}  // namespace peakgate

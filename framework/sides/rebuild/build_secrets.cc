#include "sides/rebuild/build_secrets.h"

#include <fmt/format.h>
#include <algorithm>
#include <functional>

#include "core/system/content_hash.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "sides/rebuild/cmake_cache.h"

namespace peakgate {
namespace {

constexpr const char* kSecretPrefix = "PEAKGATE_INTERNAL_SECRET_";

std::string ReferenceTo(const std::string& name) { return fmt::format("$ENV{{{}}}", name); }

// Not what the project generates, which its programs may read.
bool IsOfTheBuildSystem(const fs::path& file) {
  const std::string name = file.filename();
  return MatchesFilter(name,
                       "CMakeCache.txt:CTestTestfile.cmake:compile_commands.json:log.txt:*.ninja:*."
                       "peakgate:*.command:peakgate?recipe.cmake") ||
         (MatchesFilter(file.native(), "*/CMakeFiles/*:*/peakgate/suites/*") &&
          MatchesFilter(name, "*.cmake:*.json:*.log:*.make:*.rsp:*.txt:*.yaml"));
}

void Rewrite(const fs::path& folder, const std::function<std::string(std::string)>& change) {
  for (const fs::path& file : ChildrenOf(folder)) {
    const fs::file_type type = TypeOfEntry(file);
    if (type == fs::file_type::directory) Rewrite(file, change);
    if (type != fs::file_type::regular || !IsOfTheBuildSystem(file)) continue;
    const std::string text = ReadFile(file, std::string().max_size());
    const std::string changed = change(text);
    if (changed == text) continue;
    const fs::file_time_type time = fs::last_write_time(file);
    WriteFileQuickly(file, changed);
    fs::last_write_time(file, time);
  }
}

}  // namespace

BuildSecrets::BuildSecrets(const Suite& today, const fs::path& entry) {
  constexpr std::size_t kShortestSecret = 8;
  const std::string known = Join({entry, today.source_dir, today.build_dir, today.name,
                                  today.configuration, ReferenceTo(kSecretPrefix)},
                                 "\n");
  const auto add = [&](const std::string& value) {
    if (value.size() < kShortestSecret || value.starts_with('/') || value.starts_with('-') ||
        known.find(value) != std::string::npos)
      return;
    values_[kSecretPrefix + HashText(value).substr(0, kShortestSecret)] = value;
  };
  const auto add_with_definitions = [&](const std::string& value) {
    add(value);
    for (const std::string& word : Split(value, ' ')) {
      if (!MatchesPattern(word, "-D*=*")) continue;
      std::string defined = word.substr(word.find('=') + 1);
      std::erase_if(defined, [](char c) { return c == '"' || c == '\'' || c == '\\'; });
      add(defined);
    }
  };
  for (const auto& [name, value] : CurrentVariables()) {
    if (!name.starts_with("PEAKGATE_")) add_with_definitions(value);
  }
  for (const auto& [name, variable] :
       ParseCMakeCache(TryReadFile(today.build_dir / "CMakeCache.txt").value_or(""))) {
    if (variable.type == "STRING" || variable.type == "UNINITIALIZED")
      add_with_definitions(variable.value);
  }
}

std::set<std::string> BuildSecrets::Hide(const fs::path& folder) const {
  // One value may hold another.
  std::vector<std::pair<std::string, std::string>> longest_first(values_.begin(), values_.end());
  std::sort(longest_first.begin(), longest_first.end(),
            [](const auto& a, const auto& b) { return a.second.size() > b.second.size(); });
  std::set<std::string> names;
  Rewrite(folder, [&](std::string text) {
    for (const auto& [name, value] : longest_first) {
      if (text.find(value) == std::string::npos) continue;
      names.insert(name);
      text = ReplaceAll(text, value, ReferenceTo(name));
    }
    return text;
  });
  return names;
}

void BuildSecrets::Reveal(const fs::path& folder) const {
  Rewrite(folder, [this](std::string text) { return Revealed(std::move(text)); });
}

std::string BuildSecrets::Revealed(std::string text) const {
  if (text.find(kSecretPrefix) == std::string::npos) return text;
  for (const auto& [name, value] : values_) text = ReplaceAll(text, ReferenceTo(name), value);
  return text;
}

}  // namespace peakgate

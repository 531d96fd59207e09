#include "sides/rebuild/presets.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "core/system/error.h"
#include "core/system/json.h"
#include "core/system/paths.h"
#include "core/system/text.h"

namespace peakgate {
namespace {

// CMake refuses cycles, but an old commit's file may never have been shown to it.
constexpr int kMaxPresetDepth = 32;

struct DefinedPreset {  // NOLINT(bugprone-exception-escape): inside Json's destructor
  Json json;
  fs::path folder;  // of its file
};
using DefinedPresets = std::map<std::string, DefinedPreset>;

struct MacroScope {
  fs::path project;
  DefinedPreset preset;
};

std::string ExpandMacros(const std::string& text, const MacroScope& scope, int depth = 0);

std::string MacroValue(const std::string& kind, const std::string& name, const MacroScope& scope,
                       int depth) {
  const Json& json = scope.preset.json;
  const Json own = json.value("environment", Json::object()).value(name, Json());
  if (kind == "env" && own.is_string()) {
    return ExpandMacros(own.get<std::string>(), scope, depth + 1);
  }
  if (!kind.empty()) return GetVariable(name.c_str()).value_or("");
  const std::map<std::string, std::string> values = {
      {"sourceDir", scope.project},
      {"sourceParentDir", scope.project.parent_path()},
      {"sourceDirName", scope.project.filename()},
      {"presetName", json.value("name", "")},
      {"generator", json.value("generator", "")},
      {"fileDir", scope.preset.folder},
      {"hostSystemName", "Linux"},
      {"dollar", "$"},
      {"pathListSep", ":"}};
  return values.contains(name) ? values.at(name) : "";
}

std::string ExpandMacros(const std::string& text, const MacroScope& scope, int depth) {
  if (depth > kMaxPresetDepth) throw Error("a preset's environment refers to itself");
  std::string expanded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::size_t open = text[at] == '$' ? text.find('{', at) : std::string::npos;
    const std::size_t close = text.find('}', open);
    const std::string kind =
        close == std::string::npos ? "none" : text.substr(at + 1, open - at - 1);
    if (kind.empty() || kind == "env" || kind == "penv") {
      expanded += MacroValue(kind, text.substr(open + 1, close - open - 1), scope, depth);
      at = close;
    } else {
      expanded += text[at];
    }
  }
  return expanded;
}

DefinedPresets ReadPresetFiles(const Checkout& checkout, const Checkout& today) {
  DefinedPresets presets;
  std::set<fs::path> seen;
  std::vector<fs::path> pending = {today.project / "CMakePresets.json",
                                   today.project / "CMakeUserPresets.json"};
  while (!pending.empty()) {
    const fs::path file = PlainPath(pending.back());
    pending.pop_back();
    std::optional<fs::path> own = Rebase(file, today.project, checkout.project);
    if (!own) own = Rebase(file, today.root, checkout.root);
    const fs::path source = own && PathExists(*own) ? *own : file;
    if (!PathExists(source) || !seen.insert(RealPath(source)).second) continue;
    const Json json = ReadJsonFile(source);
    const MacroScope scope{today.project, {Json::object(), file.parent_path()}};
    for (const Json& name : json.value("include", Json::array())) {
      pending.push_back(file.parent_path() / ExpandMacros(name.get<std::string>(), scope));
    }
    for (const Json& preset : json.value("configurePresets", Json::array())) {
      presets[preset.value("name", "")] = {preset, file.parent_path()};
    }
  }
  return presets;
}

// A preset outranks its parents, and an earlier parent a later one.
Json WithInherited(const DefinedPresets& presets, const std::string& name, int depth = 0) {
  if (depth > kMaxPresetDepth) throw Error("the preset {} inherits from itself", name);
  if (!presets.contains(name)) return Json::object();
  Json merged = presets.at(name).json;
  // Iterating over a single string yields that string.
  for (const Json& parent : merged.value("inherits", Json::array())) {
    const Json inherited = WithInherited(presets, parent.get<std::string>(), depth + 1);
    for (const auto& [key, value] : inherited.items()) {
      if (!merged.contains(key)) {
        merged[key] = value;
      } else if (key == "cacheVariables" || key == "environment") {
        for (const auto& [inner, setting] : value.items()) merged[key].emplace(inner, setting);
      }
    }
  }
  return merged;
}

void AddVariablesOfEnvironment(Preset& preset) {
  static constexpr std::array<std::pair<const char*, const char*>, 13> kInitialises = {
      {{"CFLAGS", "CMAKE_C_FLAGS"},
       {"CXXFLAGS", "CMAKE_CXX_FLAGS"},
       {"CUDAFLAGS", "CMAKE_CUDA_FLAGS"},
       {"HIPFLAGS", "CMAKE_HIP_FLAGS"},
       {"FFLAGS", "CMAKE_Fortran_FLAGS"},
       {"ASMFLAGS", "CMAKE_ASM_FLAGS"},
       {"LDFLAGS", "CMAKE_EXE_LINKER_FLAGS"},
       {"LDFLAGS", "CMAKE_SHARED_LINKER_FLAGS"},
       {"LDFLAGS", "CMAKE_MODULE_LINKER_FLAGS"},
       {"CC", "CMAKE_C_COMPILER"},
       {"CXX", "CMAKE_CXX_COMPILER"},
       {"CMAKE_BUILD_TYPE", "CMAKE_BUILD_TYPE"},
       {"CMAKE_TOOLCHAIN_FILE", "CMAKE_TOOLCHAIN_FILE"}}};
  for (const auto& [variable, entry] : kInitialises) {
    const auto found = preset.environment.find(variable);
    if (found == preset.environment.end()) continue;
    // CXX="ccache g++" becomes two entries; today's are kept.
    if (IsToolEntry(entry) && found->second.find(' ') != std::string::npos) continue;
    preset.variables.emplace(entry, CacheVariable{"STRING", found->second});
  }
}

Preset ResolvePreset(const DefinedPresets& presets, const std::string& name,
                     const fs::path& project) {
  const MacroScope scope{project, {WithInherited(presets, name), presets.at(name).folder}};
  const Json& json = scope.preset.json;
  const auto expanded = [&scope](const Json& value) {
    if (value.is_boolean()) return std::string(value.get<bool>() ? "TRUE" : "FALSE");
    return ExpandMacros(value.get<std::string>(), scope);
  };
  Preset preset{.name = name};
  if (json.contains("binaryDir")) preset.binary_dir = project / expanded(json.at("binaryDir"));
  const Json variables = json.value("cacheVariables", Json::object());
  for (const auto& [key, value] : variables.items()) {
    if (value.is_object()) {
      preset.variables[key] = {value.value("type", "UNINITIALIZED"), expanded(value.at("value"))};
    } else if (!value.is_null()) {
      preset.variables[key] = {value.is_boolean() ? "BOOL" : "UNINITIALIZED", expanded(value)};
    }
  }
  if (json.contains("toolchainFile")) {
    preset.variables["CMAKE_TOOLCHAIN_FILE"] = {"FILEPATH", expanded(json.at("toolchainFile"))};
  }
  const Json environment = json.value("environment", Json::object());
  for (const auto& [key, value] : environment.items()) {
    if (!value.is_null()) preset.environment[key] = expanded(value);
  }
  AddVariablesOfEnvironment(preset);
  if (!CachedValue(preset.variables, "CMAKE_TOOLCHAIN_FILE").empty()) {
    std::string& file = preset.variables["CMAKE_TOOLCHAIN_FILE"].value;
    file = FindToolchainFile(file, preset.binary_dir, project);
  }
  return preset;
}

// CMake trims flags and resolves programs and paths on their way into the cache.
bool CacheHolds(const CacheVariables& cache, const std::string& name, const std::string& value) {
  if (!cache.contains(name)) return false;
  const std::string& cached = cache.at(name).value;
  return Trim(cached) == Trim(value) ||
         (IsToolEntry(name) && fs::path(cached).filename() == value) ||
         (value.starts_with('/') && RealPath(cached) == RealPath(value));
}

}  // namespace

fs::path FindToolchainFile(const fs::path& file, const fs::path& build, const fs::path& project) {
  return PlainPath(!build.empty() && PathExists(build / file) ? build / file : project / file);
}

std::optional<Preset> InferPreset(const Checkout& today, const CacheVariables& cache) {
  const DefinedPresets presets = ReadPresetFiles(today, today);
  std::optional<Preset> best;
  std::tuple<bool, int, int> best_score;
  for (const auto& [name, defined] : presets) {
    if (defined.json.value("hidden", false)) continue;
    Preset preset = ResolvePreset(presets, name, today.project);
    int matches = 0;
    int misses = 0;
    for (const auto& [key, entry] : preset.variables) {
      // CFLAGS, say, leaves no entry in a project without C.
      if (!cache.contains(key) && MatchesFilter(key, "CMAKE_*_FLAGS:CMAKE_*_COMPILER")) continue;
      ++(CacheHolds(cache, key, entry.value) ? matches : misses);
    }
    const bool same_folder = RealPath(preset.binary_dir) == RealPath(today.build);
    if (!same_folder && (misses > 0 || matches == 0)) continue;
    const std::tuple score(same_folder, -misses, matches);
    if (best && score <= best_score) continue;
    best = std::move(preset);
    best_score = score;
  }
  return best;
}

std::optional<Preset> PresetIn(const Checkout& other, const Checkout& today,
                               const std::string& name) {
  const DefinedPresets presets = ReadPresetFiles(other, today);
  if (!presets.contains(name)) return std::nullopt;
  return ResolvePreset(presets, name, today.project);
}

CacheVariables SwitchesAgainst(const Preset& preset, CacheVariables cache) {
  std::erase_if(cache, [&preset](const auto& named) {
    return named.second.type != "BOOL" || !preset.variables.contains(named.first) ||
           CachedValue(preset.variables, named.first) == named.second.value;
  });
  return cache;
}

CacheVariables WithOldPreset(CacheVariables options, const CacheVariables& cache,
                             const Preset& today, const Preset& old) {
  std::set<std::string> overridden;
  for (const auto& [name, entry] : options) {
    // Tools are passed whether or not the user chose them.
    const bool users = today.variables.contains(name)
                           ? !CacheHolds(cache, name, today.variables.at(name).value)
                           : !IsToolEntry(name);
    if (users) overridden.insert(name);
  }
  const auto is_unchanged_tool = [&](const std::string& name) {
    return IsToolEntry(name) && options.contains(name) &&
           CachedValue(today.variables, name) == CachedValue(old.variables, name);
  };
  for (const auto& [name, entry] : today.variables) {
    if (!overridden.contains(name) && !is_unchanged_tool(name)) options.erase(name);
  }
  for (const auto& [name, entry] : old.variables) {
    if (!overridden.contains(name) && !is_unchanged_tool(name)) options[name] = entry;
  }
  return options;
}

}  // namespace peakgate

#include "core/settings/suite.h"

#include <algorithm>
#include <optional>

#include "core/settings/listed_program.h"
#include "core/settings/spelling.h"
#include "core/settings/suite_list.h"
#include "core/system/error.h"
#include "core/system/paths.h"
#include "core/system/text.h"

namespace peakgate {
namespace {

constexpr std::string_view kSuiteExtension = ".peakgate";
constexpr std::string_view kNoConfiguration = "default";

void SetSuiteField(std::string_view key, const std::string& value, Suite& suite) {
  // Dropping an empty value would pair each later name with the wrong value.
  if (key == "property") suite.properties.push_back(value);
  if (key == "word") suite.arguments.push_back(value);
  if (value.empty()) return;
  if (key == "name") suite.name = value;
  if (key == "executable") suite.executable = value;
  if (key == "source_dir") suite.source_dir = value;
  if (key == "build_dir") suite.build_dir = value;
  if (key == "directory") suite.directory = value;
  if (key == "cmake") suite.cmake = value;
  if (key == "configuration") suite.configuration = value;
  if (key == "compiler") suite.compiler = value;
  if (key == "flags") suite.flags = value;
  if (key == "test_filter") suite.test_filter = value;
  if (key == "client") suite.client = value;
  if (key == "label") suite.labels.push_back(value);
  if (key == "argument") suite.arguments.push_back(value);
  if (key == "runtime_file") suite.runtime_files.emplace_back(value);
  if (key == "source") suite.sources.emplace_back(value);
  if (key == "library") suite.libraries.emplace_back(value);
  if (key == "linked_source") suite.linked_sources.emplace_back(value);
  if (key == "kind") suite.kind = value;
  if (key == "start")
    suite.start = value == "never" ? Suite::Start::kNever : Suite::Start::kCommandLine;
  if (key == "only_test") suite.only_test = value;
  if (key == "builds_program") suite.builds_program = value == "1";
  if (key == "build_command") suite.build_command = value;
  if (key == "build_command") suite.is_listed = true;
  if (key == "cost") suite.cost = value;
  if (key == "rows") suite.rows = value;
  if (key == "reset") suite.reset = value;
  if (key == "rate") suite.rate = value;
  if (key == "metric") suite.metrics.push_back(value);
  if (key == "peak_word") suite.peak_words.push_back(value);
}

// From a line "NAME:TYPE=value"; empty when there is none.
std::string CMakeCacheEntry(const std::string& cache, const std::string& name) {
  for (const std::string& line : Split(cache, '\n')) {
    const std::size_t equals = line.find('=');
    if (line.starts_with(name + ":") && equals != std::string::npos) {
      return std::string(Trim(std::string_view(line).substr(equals + 1)));
    }
  }
  return "";
}

std::vector<fs::path> SuiteFilesIn(const fs::path& folder) {
  std::vector<fs::path> files = ChildrenOf(folder);
  std::erase_if(files, [](const fs::path& file) { return file.extension() != kSuiteExtension; });
  return files;
}

// CMake ignores the case of a configuration, but keeps its spelling in a path.
std::optional<std::string> FindConfiguration(const std::vector<std::string>& present,
                                             const std::string& wanted) {
  if (std::find(present.begin(), present.end(), wanted) != present.end()) return wanted;
  for (const std::string& name : present) {
    if (LowerCase(name) == LowerCase(wanted)) return name;
  }
  return std::nullopt;
}

std::string ChooseConfiguration(const fs::path& build_dir, const std::string& cache,
                                const std::vector<std::string>& present,
                                const std::string& requested) {
  std::string wanted = CMakeCacheEntry(cache, "CMAKE_BUILD_TYPE");
  if (CMakeCacheEntry(cache, "CMAKE_GENERATOR").ends_with("Multi-Config")) {
    if (!requested.empty()) wanted = requested;
    if (requested.empty() && present.size() == 1) wanted = present.front();
    if (wanted.empty()) {
      throw Error("{}: has the configurations {}; choose one with --config", build_dir.string(),
                  Join(present, ", "));
    }
  } else {
    // The other folders are left over from earlier build types. A project that sets its build type
    // in a plain variable has none in the cache.
    if (wanted.empty()) wanted = present.size() == 1 ? present.front() : kNoConfiguration;
    if (!requested.empty() && LowerCase(requested) != LowerCase(wanted)) {
      throw Error("{}: is configured as {}, not {}; configure it with -DCMAKE_BUILD_TYPE={}",
                  build_dir.string(), wanted, requested, requested);
    }
  }
  const std::optional<std::string> found = FindConfiguration(present, wanted);
  if (!found) {
    throw Error("{}: has no suite for the configuration {}, only for {}; run cmake on it again",
                build_dir.string(), wanted, Join(present, ", "));
  }
  return *found;
}

bool HasCMakeCache(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / "CMakeCache.txt", ignored);
}

bool IsBuiltIn(const std::vector<Suite>& listed, const fs::path& folder) {
  // Neither need exist yet.
  return !listed.empty() && IsInside(folder, listed.front().build_dir) &&
         IsInside(listed.front().build_dir, folder);
}

// Empty where peakgate.json lists none.
std::vector<Suite> ListedSuitesIn(const fs::path& build_dir, const std::string& configuration) {
  std::vector<Suite> suites = SuitesListedNear(build_dir);
  if (suites.empty()) return suites;
  const std::string file = suites.front().source_dir / "peakgate.json";
  if (!IsBuiltIn(suites, build_dir)) {
    throw Error("{}: not the build folder of {}, which is {}; leave out --build-dir",
                build_dir.string(), file, suites.front().build_dir.string());
  }
  if (!configuration.empty()) {
    throw Error("--config is for CMake projects, but {} lists its suites itself", file);
  }
  for (const Suite& suite : suites) DescribeListedProgram(suite);
  return suites;
}

}  // namespace

Variables DeclaredVariables(const Suite& suite) {
  Variables variables;
  for (std::size_t i = 0; i + 1 < suite.properties.size(); i += 2) {
    if (suite.properties[i] != "ENVIRONMENT") continue;
    for (const std::string& entry : Split(suite.properties[i + 1], ';')) {
      const std::size_t equals = entry.find('=');
      if (equals != std::string::npos)
        variables[entry.substr(0, equals)] = entry.substr(equals + 1);
    }
  }
  return variables;
}

bool ChoosesTest(const std::string& filter, const std::string& suite, const std::string& test) {
  const auto any = [&](const std::string& patterns) {
    const std::vector<std::string> list = Split(patterns, ':');
    return std::any_of(list.begin(), list.end(), [&](const std::string& pattern) {
      return MatchesPattern(test, pattern) || MatchesPattern(suite + "." + test, pattern);
    });
  };
  // The names of Python's tests hold the filter's own signs.
  if (filter == test || filter == suite + "." + test) return true;
  const std::size_t dash = filter.find('-');
  return (dash == 0 || any(filter.substr(0, dash))) &&
         (dash == std::string::npos || !any(filter.substr(dash + 1)));
}

std::optional<std::string> PropertyOf(const Suite& suite, std::string_view name) {
  std::optional<std::string> value;
  for (std::size_t i = 0; i + 1 < suite.properties.size(); i += 2) {
    if (suite.properties[i] == name) value = suite.properties[i + 1];
  }
  return value;
}

fs::path WorkingFolderOf(const Suite& suite) {
  const std::optional<std::string> chosen = PropertyOf(suite, "WORKING_DIRECTORY");
  return chosen ? suite.directory / *chosen : suite.directory;
}

fs::path SuiteFileOf(const Suite& suite) {
  return suite.build_dir / "peakgate/suites" /
         (suite.configuration.empty() ? "default" : suite.configuration) /
         fmt::format("{}{}", suite.name, kSuiteExtension);
}

Suite ReadSuite(const fs::path& file) { return ParseSuite(ReadFile(file), file); }

Suite ParseSuite(const std::string& text, const fs::path& file) {
  Suite suite;
  for (std::string& line : Split(text, '\n')) {
    if (line.ends_with('\r')) line.pop_back();
    const std::size_t equals = line.find('=');
    if (equals == std::string::npos) continue;
    SetSuiteField(std::string_view(line).substr(0, equals), line.substr(equals + 1), suite);
  }
  if (suite.name.empty() || suite.executable.empty()) {
    throw Error("{}: lacks the suite's {}; run cmake on the build folder again", file.string(),
                suite.name.empty() ? "name" : "executable");
  }
  return suite;
}

Suite SuiteOf(const fs::path& executable) {
  const fs::path file = fs::path(executable).concat(kSuiteExtension);
  std::error_code ignored;
  if (fs::exists(file, ignored)) return ReadSuite(file);
  return {.name = executable.filename(),
          .kind = "googletest",
          .executable = fs::absolute(executable),
          .source_dir = fs::current_path(),
          .build_dir = fs::current_path()};
}

std::vector<Suite> SuitesIn(const fs::path& build_dir, const std::string& configuration) {
  const fs::path suites_dir = build_dir / "peakgate" / "suites";
  std::vector<std::string> present;
  for (const fs::path& folder : ChildrenOf(suites_dir)) {
    if (!SuiteFilesIn(folder).empty()) present.push_back(folder.filename());
  }
  if (present.empty() || !HasCMakeCache(build_dir)) {
    std::vector<Suite> listed = ListedSuitesIn(build_dir, configuration);
    if (!listed.empty()) return listed;
  }
  if (!HasCMakeCache(build_dir)) {
    throw Error(
        "{}: not a CMake build folder, since it has no CMakeCache.txt; configure it first, or name "
        R"(another with --build-dir. Without CMake, give "suites" in peakgate.json)",
        build_dir.string());
  }
  if (present.empty()) {
    throw Error(
        "{}: has no suite; call peakgate_add_suite or peakgate_discover_tests in CMakeLists.txt",
        build_dir.string());
  }
  const std::string chosen = ChooseConfiguration(build_dir, ReadFile(build_dir / "CMakeCache.txt"),
                                                 present, configuration);
  std::vector<Suite> suites;
  for (const fs::path& file : SuiteFilesIn(suites_dir / chosen)) suites.push_back(ReadSuite(file));
  std::sort(suites.begin(), suites.end(),
            [](const Suite& a, const Suite& b) { return a.name < b.name; });
  return suites;
}

bool IsBuildFolder(const fs::path& folder) {
  return HasCMakeCache(folder) || IsBuiltIn(SuitesListedNear(folder), folder);
}

fs::path DefaultBuildFolder() {
  fs::path usual = fs::absolute("build");
  if (HasCMakeCache(usual)) return usual;
  const std::vector<Suite> listed = SuitesListedNear(usual);
  return listed.empty() ? usual : listed.front().build_dir;
}

}  // namespace peakgate

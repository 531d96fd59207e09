#include "gate/regression/inputs.h"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>
#include <set>

#include "core/system/content_hash.h"
#include "core/system/encoding.h"
#include "core/system/error.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "elf/libraries.h"
#include "elf/loaded_code.h"
#include "elf/loader.h"

namespace peakgate {
namespace {

// Beyond these, to measure costs less than to read, and the record would swell.
constexpr std::size_t kMostInputs = 200;
constexpr std::uintmax_t kMostInputBytes = 1 << 30;

// Among the variables of a list, these stand for the working folder and for every variable.
constexpr const char* kWorkingFolderName = ".";
constexpr const char* kEveryVariable = "*";
// Read by the loader, the C library or OpenMP without getenv.
constexpr const char* kAlwaysRead =
    "LD_*:GLIBC_*:MALLOC_*:LANG:LANGUAGE:LC_*:LOCPATH:TZ:OMP_*:GOMP_*:KMP_*:*SAN_OPTIONS";
// Read by peakgate and GoogleTest, for their own output.
constexpr const char* kOfTheHarness =
    "PEAKGATE_INTERNAL_*:GTEST_*:TESTBRIDGE_*:TEST_SHARD_*:TEST_TOTAL_SHARDS:"
    "TEST_PREMATURE_EXIT_FILE:TEST_WARNINGS_OUTPUT_FILE:XML_OUTPUT_FILE:TERM:COLORTERM:NO_COLOR";

fs::path FolderOfStart(const Command& start) {
  return start.directory.empty() ? fs::current_path() : start.directory;
}

std::vector<std::pair<fs::path, fs::path>> NamedFolders(const Suite& suite, const Command& start) {
  std::vector<std::pair<fs::path, fs::path>> folders = {{"<build>", suite.build_dir},
                                                        {"<source>", suite.source_dir}};
  if (Rebase(suite.source_dir, suite.build_dir, {})) std::swap(folders[0], folders[1]);
  if (start.variables.contains("HOME")) folders.emplace_back("~", start.variables.at("HOME"));
  std::erase_if(folders, [](const auto& entry) { return !entry.second.has_relative_path(); });
  return folders;
}

std::string NameOfInput(const fs::path& path, const Suite& suite, const Command& start) {
  for (const auto& [name, folder] : NamedFolders(suite, start)) {
    for (const fs::path& spelling : {folder, RealPath(folder)}) {
      if (const auto named = Rebase(path, spelling, name)) return *named;
    }
  }
  return path;
}

fs::path PathOfInput(const std::string& input, const Suite& suite, const Command& start) {
  for (const auto& [name, folder] : NamedFolders(suite, start)) {
    if (const auto path = Rebase(input, name, folder)) return *path;
  }
  return input;
}

// Nothing where one is missing or damaged.
std::optional<std::vector<fs::path>> LinkedBy(const Project& project, const Command& start) {
  std::string key = "linked by " + start.arguments.front() + FolderOfStart(start).native();
  for (const auto& [name, value] : start.variables) {
    if (name.starts_with("LD_")) key += fmt::format(" {}={}", name, value);
  }
  return Remember(project, key, [&]() -> std::optional<std::vector<fs::path>> {
    const LinkedLibraries linked =
        FindLinkedLibraries(start.arguments.front(), start.variables, start.directory);
    if (!linked.missing.empty() || !linked.damage.empty()) return std::nullopt;
    return linked.found;
  });
}

std::string KindAndSizeOf(const fs::path& path) {
  std::error_code absent;
  const fs::file_status status = fs::status(path, absent);
  return fmt::format("{} {}", static_cast<int>(status.type()),
                     fs::is_regular_file(status) ? fs::file_size(path) : 0);
}

std::string ContentOf(const fs::path& path, std::string (*hash)(const fs::path&)) {
  std::error_code absent;
  // What it leads to is an input of its own.
  if (hash == HashFile && fs::is_symlink(path, absent))
    return "link " + fs::read_symlink(path).native();
  const fs::file_status status = fs::status(path, absent);
  if (status.type() == fs::file_type::not_found) return "absent";
  if (fs::is_regular_file(status)) return HashUnlessKnown(path, hash);
  if (!fs::is_directory(status)) throw Error("{}: is not a file", path.string());
  std::set<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
    names.insert(entry.path().filename());
  }
  return Join({names.begin(), names.end()}, "/");
}

Variables VariablesIn(const InputList& inputs, const Suite& suite, const Command& start) {
  Variables read = TuningVariables(start.variables);
  const Variables declared = DeclaredVariables(suite);
  const auto is_listed = [&](const std::string& name) {
    return std::find(inputs.variables.begin(), inputs.variables.end(), name) !=
           inputs.variables.end();
  };
  for (const auto& [name, value] : start.variables) {
    const bool may_be_read = is_listed(kEveryVariable) && !MatchesFilter(name, kOfTheHarness) &&
                             !MatchesFilter(name, "PEAKGATE_*:CTEST_*:_:SHLVL:PWD:OLDPWD");
    if (is_listed(name) || may_be_read || MatchesFilter(name, kAlwaysRead) ||
        (declared.contains(name) && !name.starts_with("PEAKGATE_"))) {
      read[name] = value;
    }
  }
  if (is_listed(kWorkingFolderName)) {
    read[kWorkingFolderName] = NameOfInput(FolderOfStart(start), suite, start);
  }
  return read;
}

// What the processes loaded that the program does not link.
std::set<fs::path> OpenedCode(const Project& project, const std::vector<fs::path>& linked,
                              const FileUse& use, const LoadedLibraries& loaded) {
  std::set<fs::path> code = use.libraries;
  code.insert(loaded.linked.begin(), loaded.linked.end());
  code.insert(loaded.opened.begin(), loaded.opened.end());
  code.insert(project.suite.libraries.begin(), project.suite.libraries.end());
  std::erase_if(code, [&](const fs::path& file) {
    return IsPreloadLibrary(file) ||
           std::any_of(linked.begin(), linked.end(), [&](const fs::path& other) {
             std::error_code absent;
             return fs::equivalent(file, other, absent);
           });
  });
  return code;
}

// The loader's search for what the program links, which is made anew each time.
bool IsLoadersSearch(const fs::path& path, const std::vector<fs::path>& linked) {
  const auto has_its_name = [&](const fs::path& library) {
    return library.filename() == path.filename();
  };
  return IsPreloadLibrary(path) || std::any_of(linked.begin(), linked.end(), has_its_name) ||
         MatchesFilter(path.native(),
                       "/etc/ld.so.*:*/glibc?hwcaps*:*/tls:*/tls/*:*/x86_64:*/aarch64:*/atomics:*/"
                       "haswell:*/avx512_1:*/xeon_phi");
}

bool IsTooMuch(const std::set<fs::path>& files) {
  std::uintmax_t bytes = 0;
  std::error_code absent;
  for (const fs::path& file : files) {
    if (fs::is_regular_file(file, absent)) bytes += fs::file_size(file);
  }
  return bytes > kMostInputBytes;
}

}  // namespace

std::optional<InputList> ListInputs(const Project& project, const Command& start,
                                    const FileUse& use, const LoadedLibraries& loaded) try {
  const Suite& suite = project.suite;
  const std::optional<std::vector<fs::path>> linked = LinkedBy(project, start);
  // A child may read any variable, and a server may answer anything.
  const auto matters = [](const fs::path& path) { return !IsSafeToShare(path); };
  if (!linked || !use.is_known || use.has_connected || use.programs.size() > 1 ||
      !use.shared.empty() || std::any_of(use.updated.begin(), use.updated.end(), matters) ||
      IsCommandLine(suite)) {
    return std::nullopt;
  }
  const std::set<fs::path> code = OpenedCode(project, *linked, use, loaded);
  std::set<fs::path> files = use.read;
  files.insert(use.missing.begin(), use.missing.end());
  // These may first be read in a later call than those that were traced.
  for (const fs::path& spelt : suite.runtime_files) {
    const fs::path path = RealPath(spelt);
    files.insert({spelt, path});
    if (!fs::is_directory(path)) continue;
    for (const fs::path& file : FilesBelow(path))
      files.insert({path / file, RealPath(path / file)});
  }
  std::erase_if(files, [&](const fs::path& path) {
    return code.contains(path) || use.libraries.contains(path) || IsLoadersSearch(path, *linked);
  });
  std::set<fs::path> examined = use.examined;
  std::erase_if(examined, [&](const fs::path& path) { return files.contains(path); });
  const std::size_t count = code.size() + files.size() + examined.size();
  if (count > kMostInputs || IsTooMuch(files)) return std::nullopt;

  InputList inputs;
  bool fits_a_record = true;
  const auto add = [&](const std::string& name, std::vector<std::string>& names) {
    fits_a_record &= IsUtf8(name);
    names.push_back(name);
  };
  const auto add_all = [&](const std::set<fs::path>& paths, std::vector<std::string>& names) {
    for (const fs::path& path : paths) {
      if (!use.IsOutput(path) && !MatchesPattern(path.native(), "*/peakgate-*/links/*"))
        add(NameOfInput(path, suite, start), names);
    }
  };
  add_all(code, inputs.code);
  add_all(files, inputs.files);
  add_all(examined, inputs.examined);
  if (use.uses_working_folder) inputs.variables.emplace_back(kWorkingFolderName);
  // A static program does not tell which it reads.
  for (const std::string& name : use.variables.value_or(std::set<std::string>{kEveryVariable})) {
    if (!MatchesFilter(name, kOfTheHarness) && !MatchesFilter(name, kAlwaysRead))
      add(name, inputs.variables);
  }
  return fits_a_record ? std::optional(inputs) : std::nullopt;
} catch (const std::exception&) {
  return std::nullopt;  // such as a program that is a script
}

std::set<fs::path> ProjectFilesIn(const InputList& inputs, const Suite& suite,
                                  const Command& start) {
  std::set<fs::path> files;
  for (const std::string& name : inputs.files) {
    if (name.starts_with('<')) files.insert(PathOfInput(name, suite, start));
  }
  return files;
}

std::string HashInputs(const Project& project, const Suite& suite, const Command& start,
                       const InputList& inputs, const std::string& gpu_driver) try {
  const std::optional<std::vector<fs::path>> linked = LinkedBy(project, start);
  if (!linked) return "";
  std::string text;
  const auto add = [&](std::string_view name, std::string_view value) {
    text += fmt::format("{} {} {}{}\n", name.size(), value.size(), name, value);
  };
  utsname system{};
  ::uname(&system);
  add(system.release, gpu_driver);
  add("program", ContentOf(start.arguments.front(), HashLoadedCode));
  for (std::size_t i = 1; i < start.arguments.size(); ++i) {
    add("argument", WithFolderNames(start.arguments[i], suite));
  }
  for (const fs::path& file : *linked) add("library", ContentOf(file, HashLoadedCode));
  for (const std::string& name : inputs.code) {
    add(name, ContentOf(PathOfInput(name, suite, start), HashLoadedCode));
  }
  for (const std::string& name : inputs.files) {
    add(name, ContentOf(PathOfInput(name, suite, start), HashFile));
  }
  for (const std::string& name : inputs.examined) {
    add(name, KindAndSizeOf(PathOfInput(name, suite, start)));
  }
  // The hash also names the list, so an unset variable counts too.
  add("variables", Join(inputs.variables, "="));
  for (const auto& [name, value] : VariablesIn(inputs, suite, start)) {
    add(name, WithFolderNames(value, project.suite));
  }
  return HashText(text);
} catch (const std::exception&) {
  return "";
}

}  // namespace peakgate

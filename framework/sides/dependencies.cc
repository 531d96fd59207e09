#include "sides/dependencies.h"

#include <algorithm>

#include "core/system/content_hash.h"
#include "core/system/encoding.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "elf/libraries.h"
#include "sides/changes/changed_files.h"
#include "sides/tree/todays_files.h"
#include "store/packages/installed.h"

namespace peakgate {
namespace {

// Of the command that links the file, by Ninja's file or by CMake's makefiles.
std::vector<std::string> LinkWordsOf(const fs::path& file, const fs::path& build) {
  const std::string ninja = ReplaceAll(TryReadFile(build / "build.ninja").value_or(""), "$ ", "\t");
  const std::string output = file.lexically_relative(build);
  if (const std::size_t at = ninja.find("\nbuild " + ReplaceAll(output, " ", "\t") + ":");
      at != std::string::npos) {
    return Split(ninja.substr(at, ninja.find('\n', at + 1) - at), ' ');
  }
  for (const fs::path target :
       Split(TryReadFile(build / "CMakeFiles/TargetDirectories.txt").value_or(""), '\n')) {
    const std::vector<std::string> words =
        Split(ReplaceAll(TryReadFile(target / "link.txt").value_or(""), "\n", " "), ' ');
    for (std::size_t i = 1; i < words.size(); ++i) {
      if (words[i - 1] == "-o" && fs::path(words[i]).filename() == file.filename()) return words;
    }
  }
  return {};
}

std::vector<fs::path> ArchivesOf(const Suite& suite) {
  std::vector<fs::path> archives;
  std::set<fs::path> linked(suite.libraries.begin(), suite.libraries.end());
  linked.insert(suite.builds_program ? fs::path(suite.arguments.front()) : suite.executable);
  for (const fs::path& file : linked) {
    for (const std::string& word : LinkWordsOf(file, suite.build_dir)) {
      const fs::path archive = ReplaceAll(word, "\t", " ");
      if (archive.is_absolute() &&
          MatchesFilter(archive.filename().native(), "*.a-libpeakgate_*:libgtest*:libgmock*"))
        archives.push_back(archive);
    }
  }
  return archives;
}

// Empty for a file that is in none.
fs::path PythonPackageOf(const fs::path& file) {
  for (fs::path path = file; path.has_relative_path(); path = path.parent_path()) {
    if (MatchesFilter(path.parent_path().filename().native(), "site?packages:dist?packages"))
      return path;
  }
  return {};
}

// A package may have gigabytes, and so may a data set.
std::string ShortHashOf(const fs::path& path) {
  constexpr std::uintmax_t kMostReadBytes = 64 << 20;
  constexpr std::uintmax_t kMostModuleBytes = 64 << 10;
  const auto describe = [](const fs::path& file, std::uintmax_t most_bytes) {
    const std::uintmax_t size = fs::file_size(file);
    return size > most_bytes ? std::to_string(size) : HashUnlessKnown(file);
  };
  if (!fs::is_directory(path)) return HashText(describe(path, kMostReadBytes)).substr(0, 8);
  std::set<std::string> files;
  for (const fs::path& file : FilesBelow(path)) {
    if (file.extension() != ".pyc")
      files.insert(file.native() +
                   describe(path / file, file.extension() == ".py" ? kMostModuleBytes : 0));
  }
  return HashText(Join({files.begin(), files.end()}, " ")).substr(0, 8);
}

}  // namespace

std::map<std::string, std::string> DependenciesOf(const Project& project,
                                                  const std::set<fs::path>& used) {
  constexpr std::size_t kMost = 300;
  const Suite& suite = project.suite;
  const FileUse nothing;
  const TodaysFiles files(project, nothing);
  const Checkout& today = files.checkout();
  std::map<std::string, fs::path> paths;
  for (const fs::path& archive : ArchivesOf(suite)) paths[archive.filename()] = archive;
  for (const fs::path& file : used) {
    if (const fs::path package = PythonPackageOf(file); !package.empty()) {
      if (!MatchesFilter(package.filename().native(), "__pycache__:*.pth"))
        paths[package.filename()] = package;
    } else if (!fs::is_regular_file(file)) {
      continue;
    } else if (IsAtOrBelow(file, today.root) || IsAtOrBelow(file, today.build)) {
      if (files.OriginOf(file) == FileOrigin::kInput)
        paths[file.lexically_relative(today.root)] = file;
    } else if (IsScript(file) ? !MatchesPattern(file.native(), "*/lib/python3*")
                              : file.parent_path().filename() == "bin") {
      paths[file.stem() == "__init__" ? file.parent_path().filename() : file.filename()] = file;
    }
  }
  std::map<std::string, std::string> hashes;
  for (const auto& [name, path] : paths) {
    try {
      if (IsUtf8(name) && hashes.size() < kMost) hashes[name] = ShortHashOf(path);
    } catch (const std::exception&) {
      continue;  // it was a temporary file, or cannot be read
    }
  }
  return hashes;
}

std::set<fs::path> FilesInUse(const Suite& suite, const FileUse& use,
                              const LoadedLibraries& libraries) {
  std::vector<fs::path> paths = AllOf(libraries);
  std::ranges::copy(use.Inputs(), std::back_inserter(paths));
  std::ranges::copy_if(use.examined, std::back_inserter(paths),
                       [](const fs::path& file) { return file.extension() == ".py"; });
  if (HasProject(suite)) std::ranges::copy(ArchivesOf(suite), std::back_inserter(paths));
  std::set<fs::path> files;
  for (const fs::path& path : paths) {
    std::error_code gone;
    if (!path.is_absolute() || !fs::is_regular_file(path, gone) || IsPreloadLibrary(path)) continue;
    // A link, such as conda's libblas.so.3, may be of another package than the file behind it.
    files.insert({RealPath(path), RealPath(path.parent_path()) / path.filename()});
  }
  return files;
}

std::map<std::string, std::string> VersionsInUse(const Suite& suite, const FileUse& use,
                                                 const LoadedLibraries& libraries) {
  return VersionsOf(OnlyUsed(PackagesAround(FilesInUse(suite, use, libraries))));
}

}  // namespace peakgate

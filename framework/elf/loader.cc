#include "elf/loader.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "core/system/error.h"
#include "core/system/text.h"
#include "elf/elf_file.h"
#include "machine/cpu/facts.h"
#include "peakgate/machine.h"

namespace peakgate {
namespace {

using Folders = std::vector<fs::path>;

// After the magic come a count at 20 and the entries at 48. Texts count from the magic.
std::multimap<std::string, fs::path> ReadLoaderCache() {
  struct Entry {
    std::int32_t flags;
    std::uint32_t name;
    std::uint32_t path;
    std::uint32_t unused;
    std::uint64_t needs_of_cpu;
  };
  const std::string file = TryReadFile("/etc/ld.so.cache").value_or("");
  const std::string_view cache =
      std::string_view(file).substr(std::min(file.find("glibc-ld.so.cache1.1"), file.size()));
  std::multimap<std::string, fs::path> libraries;
  for (std::size_t i = 0; i < ValueAt<std::uint32_t>(cache, 20).value_or(0); ++i) {
    const auto entry = ValueAt<Entry>(cache, 48 + i * sizeof(Entry));
    if (!entry) break;
    if (entry->needs_of_cpu != 0) continue;
    libraries.emplace(TextAt(cache, entry->name), TextAt(cache, entry->path));
  }
  return libraries;
}

// An empty entry, as in "/opt/lib:", is the directory in which the program starts.
Folders SearchFolders(const std::string& list, const fs::path& origin, const fs::path& directory) {
  Folders folders;
  if (list.empty()) return folders;
  for (const std::string& entry : Split(ReplaceAll(":" + list + ":", "::", ":.:"), ':')) {
    folders.push_back(directory / ReplaceAll(ReplaceAll(entry, "${ORIGIN}", origin.native()),
                                             "$ORIGIN", origin.native()));
  }
  return folders;
}

std::string LoaderVariable(const Variables& variables, const char* name) {
  const auto found = variables.find(name);
  return found == variables.end() ? "" : ReplaceAll(found->second, ";", ":");
}

// Below each folder, the loader first looks for a build for this generation of CPU.
Folders SubfoldersForThisCpu() {
  Folders subfolders;
  for (const std::string& set : HostMachine().instruction_sets) {
    const int level = set == "SSE4" ? 2 : set == "AVX2" ? 3 : set == "AVX-512" ? 4 : 0;
    if (level != 0) subfolders.emplace_back(fmt::format("glibc-hwcaps/x86-64-v{}", level));
  }
  std::reverse(subfolders.begin(), subfolders.end());
  subfolders.emplace_back();
  return subfolders;
}

class LibrarySearch {
 public:
  fs::path Find(const std::string& name, const Folders& folders, const fs::path& directory) const {
    if (name.find('/') != std::string::npos) {
      return Fits(directory / name) ? fs::absolute(directory / name) : fs::path();
    }
    if (fs::path file = FindIn(name, folders); !file.empty()) return file;
    for (auto [entry, end] = cache_.equal_range(name); entry != end; ++entry) {
      if (Fits(entry->second)) return entry->second;
    }
    const std::string triplet = HostMachine().architecture + "-linux-gnu";
    return FindIn(name, {"/lib/" + triplet, "/usr/lib/" + triplet, "/lib64", "/usr/lib64", "/lib",
                         "/usr/lib"});
  }

  // "libcudnn.so.9" for "libcudnn.so.8".
  std::string OtherVersion(const std::string& name, const Folders& folders) const {
    const std::size_t end = name.find(".so.");
    if (end == std::string::npos) return "";
    const std::string stem = name.substr(0, end + 4);
    std::set<std::string> others;
    for (const fs::path& folder : folders) {
      std::error_code error;
      for (fs::directory_iterator entry(folder, error), last; !error && entry != last;
           entry.increment(error)) {
        const std::string other = entry->path().filename();
        if (other.starts_with(stem) && other != name) others.insert(other);
      }
    }
    const auto cached = cache_.lower_bound(stem);
    if (cached != cache_.end() && cached->first.starts_with(stem) && cached->first != name) {
      others.insert(cached->first);
    }
    return others.empty() ? "" : *others.begin();
  }

 private:
  static bool Fits(const fs::path& file) {
    std::error_code ignored;
    return fs::is_regular_file(file, ignored) && !ElfFile::IsForeign(file);
  }

  fs::path FindIn(const std::string& name, const Folders& folders) const {
    for (const fs::path& folder : folders) {
      for (const fs::path& subfolder : subfolders_) {
        const fs::path file = folder / subfolder / name;
        if (Fits(file)) return fs::absolute(file);
      }
    }
    return {};
  }

  std::multimap<std::string, fs::path> cache_ = ReadLoaderCache();
  Folders subfolders_ = SubfoldersForThisCpu();
};

const LibrarySearch& TheLibrarySearch() {
  static const LibrarySearch search;
  return search;
}

Folders Joined(Folders first, const Folders& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

struct LoadedFile {
  fs::path file;
  ElfLinks links;
  Folders inherited;  // the RPATHs of those that led to it
};

// Null for a library that is missing or cannot be read.
using LoadedFiles = std::map<std::string, const LoadedFile*>;

// The loader accepts a library that has no versions at all.
void AddMissingVersions(const LoadedFile& user, const LoadedFiles& by_name,
                        std::vector<MissingVersion>& missing) {
  for (const NeededVersion& need : user.links.needed_versions) {
    const auto library = by_name.find(need.library);
    if (library == by_name.end() || library->second == nullptr) continue;
    const std::vector<std::string>& has = library->second->links.defined_versions;
    if (!has.empty() && std::find(has.begin(), has.end(), need.version) == has.end()) {
      missing.push_back({library->second->file, need.version, user.file});
    }
  }
}

}  // namespace

LinkedLibraries FindLinkedLibraries(const fs::path& file, const Variables& variables,
                                    const fs::path& directory) {
  constexpr std::size_t kMaxLibraries = 2000;
  std::deque<LoadedFile> loaded = {{file, ElfFile(file).Links(), {}}};
  LoadedFile& program = loaded.front();
  // For a program, unlike for a library, $ORIGIN is the folder behind its links.
  program.file = fs::canonical(file);
  const Folders from_variable = SearchFolders(LoaderVariable(variables, "LD_LIBRARY_PATH"),
                                              program.file.parent_path(), directory);
  LoadedFiles names = {{program.links.soname, &program}};
  LoadedFiles files = {{program.file, &program}};
  LinkedLibraries libraries;
  const auto load = [&](const fs::path& library, const Folders& inherited) {
    const auto [entry, is_new] = files.try_emplace(fs::canonical(library));
    if (!is_new) return entry->second;
    libraries.found.push_back(library);
    try {
      loaded.push_back({library, ElfFile(library).Links(), inherited});
      entry->second = &loaded.back();
      names.emplace(loaded.back().links.soname, entry->second);
    } catch (const Error& error) {
      libraries.damage.emplace_back(error.what());
    }
    return entry->second;
  };
  for (const std::string& name :
       Split(ReplaceAll(LoaderVariable(variables, "LD_PRELOAD"), " ", ":"), ':')) {
    const fs::path library = TheLibrarySearch().Find(name, from_variable, directory);
    if (!library.empty()) load(library, {});
  }
  // By index, since the list grows on the way.
  for (std::size_t next = 0; next < loaded.size();) {
    const LoadedFile& dependent = loaded[next++];
    const fs::path origin = dependent.file.parent_path();
    const ElfLinks& links = dependent.links;
    const Folders rpaths =
        Joined(SearchFolders(links.runpath.empty() ? links.rpath : "", origin, directory),
               dependent.inherited);
    const Folders folders =
        links.runpath.empty()
            ? Joined(rpaths, from_variable)
            : Joined(from_variable, SearchFolders(links.runpath, origin, directory));
    for (const std::string& name : links.needed) {
      if (names.size() > kMaxLibraries) {
        throw Error("{}: needs more than the limit of {} libraries", Printable(file.native()),
                    kMaxLibraries);
      }
      if (!names.try_emplace(name).second) continue;
      const fs::path library =
          TheLibrarySearch().Find(ReplaceAll(name, "$ORIGIN", origin.native()), folders, directory);
      libraries.by_name[name] = library;
      if (library.empty()) {
        libraries.missing.push_back({Printable(name), Printable(dependent.file.filename().native()),
                                     Printable(TheLibrarySearch().OtherVersion(name, folders))});
      } else {
        names[name] = load(library, rpaths);
      }
    }
  }
  for (const LoadedFile& user : loaded) {
    AddMissingVersions(user, names, libraries.missing_versions);
  }
  return libraries;
}

fs::path FindLibrary(const std::string& name, const Variables& variables) {
  return TheLibrarySearch().Find(
      name, SearchFolders(LoaderVariable(variables, "LD_LIBRARY_PATH"), ".", {}), {});
}

bool IsInSystemFolder(const fs::path& file) {
  std::error_code error;
  const std::string path = fs::canonical(file, error);
  return MatchesFilter(
      path,
      "/lib/*:/lib64/*:/bin/*:/sbin/*:/usr/lib/*:/usr/lib64/*:/usr/libexec/*:/usr/bin/*:"
      "/usr/sbin/*");
}

}  // namespace peakgate

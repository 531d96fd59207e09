#include "sides/rebuild/user_options.h"

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "core/settings/spelling.h"
#include "core/system/error.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "sides/cache/cache_layout.h"
#include "sides/rebuild/build_step.h"
#include "sides/rebuild/light_copy.h"

namespace peakgate {
namespace {

constexpr int kMaxReferencePasses = 6;
constexpr std::size_t kMaxRetriedOptions = 16;

using EntryTest = std::function<bool(const std::string&, const CacheVariable&)>;

bool IsFromCommandLine(const CacheVariable& entry) {
  return entry.type == "UNINITIALIZED" ||
         entry.help == "No help, variable specified on the command line.";
}

bool IsLocation(const CacheVariable& entry) {
  return entry.type == "PATH" || entry.type == "FILEPATH";
}

CacheVariables SettableEntries(CacheVariables cache) {
  std::erase_if(cache, [](const auto& named) {
    const CacheVariable& entry = named.second;
    if (IsFromCommandLine(entry)) return false;
    // The reference borrows today's downloads, which changes these two kinds of entry.
    return entry.type == "INTERNAL" || entry.type == "STATIC" ||
           entry.value.ends_with("NOTFOUND") ||
           (named.first.starts_with("FETCHCONTENT_SOURCE_DIR_") && entry.value.empty()) ||
           (named.first.starts_with("FETCHCONTENT_UPDATES_DISCONNECTED_") && entry.value == "OFF");
  });
  return cache;
}

// What no commit decides: the tools, and where the machine keeps its packages.
bool IsGiven(const std::string& name, const CacheVariable& entry, const Checkout& today) {
  if (IsFromCommandLine(entry) || IsToolEntry(name) || name == "CMAKE_TOOLCHAIN_FILE") return true;
  if (name.starts_with("FETCHCONTENT_SOURCE_DIR_")) return true;
  return IsLocation(entry) && entry.value.starts_with('/') &&
         (name.starts_with("CMAKE_") ||
          entry.help.starts_with("The directory containing a CMake")) &&
         !IsInside(entry.value, today.root) && !IsInside(entry.value, today.build);
}

// Copies, since a dependency may write among its own sources.
CacheVariables CopyDownloads(const CacheVariables& cache, const fs::path& folder) {
  CacheVariables copies;
  for (const fs::path& download : ChildrenOf(CachedValue(cache, "FETCHCONTENT_BASE_DIR"))) {
    const std::string name = download.filename();
    if (!name.ends_with("-src")) continue;
    if (!PathExists(folder / name)) MakeLightCopy(download, folder / name, {});
    copies["FETCHCONTENT_SOURCE_DIR_" + UpperCase(name.substr(0, name.size() - 4))] = {
        "PATH", folder / name};
  }
  return copies;
}

// A large file in a light copy is a link to the user's, until it turns out to be written.
bool RunGuarded(const OptionSearch& search, const Checkout& copy, const Command& command) {
  BuildSteps steps(search.log, search.progress,
                   GuardOver(search.today, search.repository, copy.base), search.today, copy);
  while (true) {
    try {
      return steps.Run(command).ok();
    } catch (const RefusedChange& refusal) {
      std::optional<fs::path> link =
          Rebase(refusal.path(), RealPath(CachedValue(search.cache, "FETCHCONTENT_BASE_DIR")),
                 copy.base / "downloads");
      if (!link) link = Rebase(refusal.path(), search.today.root, copy.root);
      if (!link || TypeOfEntry(*link) != fs::file_type::symlink ||
          !IsInside(link->parent_path(), copy.base))
        throw;
      fs::remove(*link);
      fs::copy_file(refusal.path(), *link);
    }
  }
}

struct ReferenceRun {
  bool ok = false;
  CacheVariables cache;  // with today's paths in it
};

// Afresh or, to forget one entry, on top of the last run.
ReferenceRun ConfigureReference(const OptionSearch& search, const Checkout& copy,
                                const CacheVariables& options, const std::string& forget = "") {
  if (forget.empty()) RemoveFolder(copy.build);
  CacheVariables defined = Relocate(options, search.today, copy);
  defined.merge(CopyDownloads(search.cache, copy.base / "downloads"));
  defined.erase(forget);
  Command command{{search.cmake, "-S", copy.project, "-B", copy.build},
                  copy.project,
                  BuildVariables(copy.base, search.environment)};
  if (!forget.empty()) command.arguments.push_back("-U" + forget);
  for (const auto& part : {GeneratorArguments(search.cache), DefineArguments(defined)}) {
    command.arguments.insert(command.arguments.end(), part.begin(), part.end());
  }
  ReferenceRun run{.ok = RunGuarded(search, copy, command)};
  run.cache = ParseCMakeCache(TryReadFile(copy.build / "CMakeCache.txt").value_or(""));
  for (auto& [name, entry] : run.cache) {
    entry.value = ReplaceAll(entry.value, (copy.base / "downloads").native(),
                             CachedValue(search.cache, "FETCHCONTENT_BASE_DIR"));
    entry.value = ReplaceAll(entry.value, copy.build.native(), search.today.build.native());
    entry.value = ReplaceAll(entry.value, copy.project.native(), search.today.project.native());
    entry.value = ReplaceAll(entry.value, copy.root.native(), search.today.root.native());
  }
  return run;
}

bool Reproduces(const ReferenceRun& run, const std::string& name, const CacheVariable& entry) {
  const auto found = run.cache.find(name);
  // A project that sets a default build type gives it a help text of its own. So a user's choice
  // shows even where it equals today's default, which the old commit may not share.
  return found != run.cache.end() && found->second.value == entry.value &&
         (name != "CMAKE_BUILD_TYPE" || found->second.help == entry.help);
}

// set(X "${X} -O3" CACHE STRING "" FORCE) adds to the cached value on every run of CMake.
void StripProjectAdditions(CacheVariables& options, const ReferenceRun& run) {
  for (auto& [name, entry] : options) {
    const std::string after = CachedValue(run.cache, name);
    std::string& value = entry.value;
    if (value.empty() || after.size() <= value.size()) continue;
    const std::size_t size = after.size() - value.size();
    if (after.starts_with(value)) {
      const std::string added = after.substr(value.size());
      while (value.ends_with(added)) value.resize(value.size() - size);
    } else if (after.ends_with(value)) {
      while (value.starts_with(after.substr(0, size))) value.erase(0, size);
    }
  }
}

// A default that depends on one of the user's options differed too, but is the commit's.
void DropDerivedDefaults(const OptionSearch& search, const Checkout& copy,
                         std::vector<std::string> suspects, CacheVariables& options) {
  if (suspects.size() < 2) return;
  std::erase(suspects, "CMAKE_BUILD_TYPE");
  suspects.resize(std::min(suspects.size(), kMaxRetriedOptions));
  for (const std::string& name : suspects) {
    const ReferenceRun run = ConfigureReference(search, copy, options, name);
    if (run.ok && Reproduces(run, name, search.cache.at(name))) options.erase(name);
  }
}

}  // namespace

CacheVariables FindUserOptions(const OptionSearch& search) {
  const Staging staging(search.cache_root);
  // Its build folder is removed again and again, so it lies apart even where today's does not.
  const fs::path root = staging.path() / "source";
  const Checkout copy{
      root, Rebase(RealPath(search.today.project), search.today.root, root).value_or(root),
      staging.path() / "build", staging.path()};
  std::vector<fs::path> skipped = {search.cache_root};
  if (!IsInside(search.today.project, search.today.build)) {
    skipped.push_back(RealPath(search.today.build));
  }
  MakeLightCopy(search.today.root, copy.root, skipped);

  const CacheVariables settable = SettableEntries(search.cache);
  CacheVariables options;
  std::vector<std::string> suspects;
  const std::vector<std::string> defined =
      Split(CachedValue(search.cache, "PEAKGATE_GIVEN_OPTIONS"), ';');
  const EntryTest is_given = [&](const auto& name, const auto& entry) {
    return IsGiven(name, entry, search.today) ||
           std::count(defined.begin(), defined.end(), name) > 0;
  };
  const auto adopt = [&](const EntryTest& test) {
    const std::size_t before = options.size();
    for (const auto& [name, entry] : settable) {
      if (options.contains(name) || !test(name, entry)) continue;
      options[name] = entry;
      if (!is_given(name, entry)) suspects.push_back(name);
    }
    return options.size() > before;
  };
  adopt(is_given);

  ReferenceRun run;
  const EntryTest absent = [&run](const auto& name, const auto&) {
    return !run.cache.contains(name);
  };
  for (int pass = 1; pass <= kMaxReferencePasses; ++pass) {
    run = ConfigureReference(search, copy, options);
    if (run.ok) StripProjectAdditions(options, run);
    if (adopt([&](const auto& name, const auto& entry) {
          return !absent(name, entry) && !Reproduces(run, name, entry);
        })) {
      // The usual case needs no second look.
      const bool complete = std::none_of(settable.begin(), settable.end(), [&](const auto& named) {
        return absent(named.first, named.second);
      });
      if (run.ok && complete && suspects == std::vector<std::string>{"CMAKE_BUILD_TYPE"}) break;
      continue;
    }
    if (run.ok) break;
    const EntryTest absent_location = [&](const auto& name, const auto& entry) {
      return absent(name, entry) && IsLocation(entry);
    };
    if (!adopt(absent_location) && !adopt(absent)) break;
  }
  if (!run.ok)
    throw Error("a copy of the work tree does not configure, so the options are unknown");
  DropDerivedDefaults(search, copy, suspects, options);
  // Today's commit does not know these, but the old one may.
  adopt(absent);
  return options;
}

}  // namespace peakgate

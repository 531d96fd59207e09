#include "store/snapshots/old_program.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "elf/libraries.h"
#include "elf/loader_patches.h"
#include "store/records/environment.h"
#include "store/redirect/redirect_table.h"
#include "store/snapshots/paths.h"

namespace peakgate {
namespace {

// The kernel's limit on one variable is 128 KiB.
constexpr std::size_t kMaxRedirectBytes = 120 << 10;

bool IsRebuild(const OldProgram& program) { return !program.build_dir.empty(); }

std::optional<fs::path> InRebuild(const fs::path& path, const OldProgram& program,
                                  const Suite& today) {
  if (!IsRebuild(program)) return std::nullopt;
  return Counterpart(path, {today.source_dir, today.build_dir},
                     {program.source_dir, program.build_dir});
}

// A folder that offers the loader just these files. Their own folders would offer it their
// neighbours too, which may be today's build of the project.
fs::path FolderOfLinks(const fs::path& parent, const std::vector<fs::path>& files) {
  std::string key;
  for (const fs::path& file : files) key.append(fs::absolute(file)).push_back('\0');
  fs::path folder = parent / "links" / HashText(key);
  for (const fs::path& file : files) {
    std::error_code error;
    if (fs::is_symlink(folder / file.filename(), error)) continue;
    fs::create_directories(folder, error);
    if (!error) fs::create_symlink(fs::absolute(file), folder / file.filename(), error);
    if (error && error != std::errc::file_exists) {
      throw Error("{}: cannot write: {}; set PEAKGATE_CACHE to a writable folder", folder.string(),
                  error.message());
    }
  }
  return folder;
}

std::map<fs::path, fs::path> RedirectsInForce(const OldProgram& program, Libraries libraries) {
  std::map<fs::path, fs::path> redirects = program.redirects;
  if (libraries == Libraries::kTodays) {
    std::erase_if(redirects, [&program](const auto& redirect) {
      return Rebase(redirect.second, program.third_party_libraries, {}).has_value();
    });
  }
  return redirects;
}

std::string FormatRedirects(const std::map<fs::path, fs::path>& redirects,
                            const OldProgram& program, const Suite& today) {
  std::string text;
  for (const auto& [from, to] : redirects) {
    if ((from.native() + to.native()).find('\n') != std::string::npos) {
      throw Error("{}: a run-time file's path cannot hold a line end; rename it",
                  Printable(from.native()));
    }
    std::error_code error;
    const char* folder_mark = program.folders_of_files.contains(from) ? "//" : "/";
    text += fmt::format("{}{}\n{}\n", from.native(), fs::is_directory(to, error) ? folder_mark : "",
                        to.native());
  }
  if (redirects.size() > kMaxRedirects || text.size() > kMaxRedirectBytes) {
    throw Error("{} has too many run-time files ({}); name their folders in RUNTIME_FILES instead",
                today.name, redirects.size());
  }
  return text;
}

std::string TakeVariable(Variables& variables, const std::string& name) {
  auto node = variables.extract(name);
  return node ? std::move(node.mapped()) : "";
}

// Preloaded by path, today's file would stand in for the old copy.
std::vector<std::string> OldPreloads(const std::string& preloads, const OldProgram& program) {
  std::vector<std::string> entries = Split(ReplaceAll(preloads, " ", ":"), ':');
  if (IsRebuild(program)) return entries;
  for (std::string& entry : entries) {
    const fs::path name = fs::path(entry).filename();
    if (PathExists(program.own_libraries / name) ||
        PathExists(program.third_party_libraries / name)) {
      entry = name;
    }
  }
  return entries;
}

// What the old program should have loaded in place of `library`, if there is such a thing.
std::optional<fs::path> OldCopyOf(const fs::path& library, const OldProgram& program,
                                  const Suite& today, Libraries libraries) {
  std::vector<fs::path> candidates;
  for (const auto& [from, to] : RedirectsInForce(program, libraries)) {
    if (auto copy = Rebase(PlainPath(library), from, to)) candidates.push_back(std::move(*copy));
  }
  if (auto copy = InRebuild(library, program, today)) candidates.push_back(std::move(*copy));
  if (!IsRebuild(program)) {
    candidates.push_back(program.own_libraries / library.filename());
    const fs::path copy = program.third_party_libraries / library.filename();
    std::error_code error;
    if (libraries == Libraries::kRecorded && !fs::is_symlink(copy, error)) {
      candidates.push_back(copy);
    }
  }
  const auto found = std::find_if(candidates.begin(), candidates.end(), PathExists);
  return found == candidates.end() ? std::nullopt : std::optional(*found);
}

// For a file with no old copy. What CMake makes lies in a folder that the rebuild has too; other
// files in the project's folders, such as an untracked prefix, serve both builds.
bool IsOfTodaysBuild(const fs::path& library, const OldProgram& program, const Suite& today) {
  if (!BelongsToProject(library, today)) return false;
  if (!IsRebuild(program)) {
    const fs::path left_out = program.third_party_libraries / library.filename();
    return RealPath(left_out) != RealPath(library);
  }
  const auto is_library = [&library](const fs::path& own) { return IsInside(library, own); };
  if (std::any_of(today.libraries.begin(), today.libraries.end(), is_library)) return true;
  const std::optional<fs::path> folder = InRebuild(library.parent_path(), program, today);
  return folder && IsInside(library, today.build_dir) && PathExists(*folder);
}

}  // namespace

fs::path OldCopyOfFile(const OldProgram& program, const fs::path& file) {
  fs::path copy = file;
  // The longest match comes last.
  for (const auto& [from, to] : program.redirects) {
    if (const auto moved = Rebase(file, from, to))
      copy = to == *moved || PathExists(*moved) ? *moved : file;
  }
  return copy;
}

fs::path OwnRedirectLibrary() {
  // As it is installed, and as it is built.
  for (const char* place : {PEAKGATE_REDIRECT_FROM_BIN, "../lib/libpeakgate_redirect.so"}) {
    fs::path library = (ThisExecutable().parent_path() / place).lexically_normal();
    if (PathExists(library)) return library;
  }
  return {};
}

void PreloadRedirectLibrary(const fs::path& library, const fs::path& scratch,
                            Variables& variables) {
  const auto append = [&](const char* name, const std::string& entry) {
    std::string& list = variables[name];
    list += list.empty() ? entry : ":" + entry;
  };
  if (variables["LD_PRELOAD"].ends_with(library.filename().native())) return;
  if (library.native().find_first_of(" :") == std::string::npos) {
    append("LD_PRELOAD", library);
  } else {
    append("LD_LIBRARY_PATH", FolderOfLinks(scratch, {library}));
    append("LD_PRELOAD", library.filename());
  }
  append("ASAN_OPTIONS", "verify_asan_link_order=0");
}

Command CommandFor(const OldProgram& program, const Suite& today, Variables variables,
                   Libraries libraries, const std::vector<fs::path>& todays_libraries) {
  std::vector<std::string> search;
  if (!IsRebuild(program)) {
    search.push_back(program.own_libraries);
    if (libraries == Libraries::kTodays) {
      std::vector<fs::path> installed = todays_libraries;
      std::erase_if(installed, [&today](const fs::path& library) {
        return !library.has_filename() || IsHostLibrary(library) ||
               BelongsToProject(library, today);
      });
      search.push_back(FolderOfLinks(program.folder, installed));
    }
    // Under kTodays this serves what today's program no longer loads.
    search.push_back(program.third_party_libraries);
    // Each costs every child program some look-ups.
    std::erase_if(search, [](const std::string& folder) { return !PathExists(folder); });
  }
  const std::string users_search = TakeVariable(variables, "LD_LIBRARY_PATH");
  for (const std::string& folder : Split(users_search, ':')) {
    if (const auto rebuilt = InRebuild(folder, program, today)) search.push_back(*rebuilt);
  }

  const std::vector<std::string> preloads =
      OldPreloads(TakeVariable(variables, "LD_PRELOAD"), program);
  if (!users_search.empty()) search.push_back(users_search);
  if (!search.empty()) variables["LD_LIBRARY_PATH"] = Join(search, ":");
  if (!preloads.empty()) variables["LD_PRELOAD"] = Join(preloads, ":");

  variables.erase(kRedirectsVariable);
  if (const auto redirects = RedirectsInForce(program, libraries); !redirects.empty()) {
    const fs::path library = IsListed(today) ? OwnRedirectLibrary() : today.redirect_library;
    if (!PathExists(library)) {
      throw Error(
          "the baseline of {} has run-time files, but the library that redirects them is missing "
          "({}); build the target peakgate_redirect, or install peakgate again",
          today.name, library.empty() ? "no path" : library.string());
    }
    variables[kRedirectsVariable] = FormatRedirects(redirects, program, today);
    PreloadRedirectLibrary(library, program.folder, variables);
  }

  Command command{.arguments = {program.executable}, .variables = std::move(variables)};
  command.arguments.insert(command.arguments.end(), program.arguments.begin(),
                           program.arguments.end());
  return command;
}

void CheckLoadedLibraries(const OldProgram& program, const Suite& today, Libraries libraries,
                          const std::vector<fs::path>& loaded) {
  for (const fs::path& library : loaded) {
    if (library.empty() || IsHostLibrary(library) ||
        Rebase(PlainPath(library), program.folder, {}) || IsInside(library, program.folder)) {
      continue;
    }
    if (const std::optional<fs::path> copy = OldCopyOf(library, program, today, libraries)) {
      if (IsCopyOf(*copy, library)) continue;
      throw NotAllOld(
          "the baseline of {} loaded {} in place of its own {}, so the comparison would be false; "
          "if the program opens it by path, list that path in RUNTIME_FILES and record again",
          today.name, library.string(), copy->string());
    }
    if (!program.todays_files.contains(library) && IsOfTodaysBuild(library, program, today)) {
      throw NotAllOld(
          "the baseline of {} loaded {} from today's build, so it would be compared with itself; "
          "list that file in RUNTIME_FILES and record again",
          today.name, library.string());
    }
  }
}

}  // namespace peakgate

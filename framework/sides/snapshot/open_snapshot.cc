
#include "core/system/content_hash.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "elf/libraries.h"
#include "sides/cache/cache.h"
#include "sides/cache/objects.h"
#include "sides/snapshot/manifest.h"
#include "sides/snapshot/snapshot.h"
#include "sides/tree/inventory.h"
#include "store/git/git_command.h"

namespace peakgate {
namespace {

// Copies, since the program may change them.
void PlaceEntry(const fs::path& file, const std::string& entry, const fs::path& path,
                const FolderMap& to_tree) {
  const std::string value = entry.substr(entry.find(' ') + 1);
  fs::create_directories(entry == "folder" ? path : path.parent_path());
  if (entry.starts_with("link")) {
    fs::create_symlink(entry.starts_with("link ") ? fs::path(value) : to_tree.Move(value).value(),
                       path);
  } else if (entry.starts_with("file ")) {
    fs::copy_file(file, path);
    fs::permissions(path, static_cast<fs::perms>(std::stoi(value)));
  } else if (entry.starts_with("placeholder ")) {
    WriteFileQuickly(path, "");
    fs::resize_file(path, std::stoull(value));
  }
}

// `repository` is null where it lacks the commit.
void MakeTree(const fs::path& snapshot, const Manifest& manifest, const Repository* repository,
              const OldProgram& program) {
  const Checkout& tree = program.tree;
  MarkTreeInUse(program.entry);
  RemoveFolder(tree.base);
  if (repository != nullptr) repository->Export(manifest.commit, tree.root);
  const FolderMap to_tree(PlacesInSnapshot(), tree);
  Fields placeholders;
  for (const auto& [place, entry] : manifest.entries) {
    const fs::path path = to_tree.Move(place).value();
    // A tracked link could lead to the user's own files.
    if (HasEntry(path) || !IsInside(path.parent_path(), tree.base)) continue;
    PlaceEntry(snapshot / place, entry, path, to_tree);
    if (entry.starts_with("placeholder ")) placeholders[path];
  }
  fs::create_directories(tree.root);
  fs::create_directories(tree.build);
  WriteFields(program.entry / "placeholders", placeholders);
  TakeInventory(program.entry, program.run_id);
}

std::string WhyUnfit(const Manifest& manifest, const Suite& today, const Checkout& checkout,
                     bool has_commit) {
  if (manifest.needs_commit && !has_commit) return "it needs tracked files that it does not hold";
  if (manifest.settings != HashOfSettings(today)) {
    return "it was recorded with another working folder, EXTRA_ARGS or ENVIRONMENT";
  }
  const FolderMap to_today(PlacesInSnapshot(), checkout);
  for (const auto& [place, hash] : manifest.untracked) {
    const fs::path file = to_today.Move(place).value();
    if (HashOfInput(file) != hash)
      return fmt::format("it was recorded with another untracked {}", Printable(file.native()));
  }
  return "";
}

// A copy lies elsewhere in the page cache, so the installed ones serve while all are the same.
fs::path ThirdPartyLibraries(const fs::path& snapshot, const Manifest& manifest,
                             const fs::path& entry) {
  std::vector<fs::path> installed;
  for (const auto& [place, path] : manifest.installed) {
    if (!fs::is_regular_file(path) ||
        (manifest.files.contains(place) && HashUnlessKnown(path) != manifest.files.at(place) &&
         !IsCopyOf(snapshot / place, path))) {
      return snapshot / kThirdPartyFolder;
    }
    installed.emplace_back(path);
  }
  return FolderOfLinks(entry, installed);
}

OldProgram ProgramOf(const Project& project, const fs::path& snapshot, const Manifest& manifest,
                     const Checkout& today, bool has_commit) {
  const fs::path root = snapshot.parent_path().parent_path();
  const Checkout layout = CheckoutIn("", today);
  OldProgram program{.today = today,
                     .commit = manifest.commit,
                     .run_id = ThisRunId(),
                     .snapshot = SnapshotTraits{.recorded = manifest.folders,
                                                .names_folders = manifest.names_folders,
                                                .in_use = UseEntry(snapshot)},
                     .had_other_arguments = manifest.arguments != HashOfArguments(project.suite)};
  program.entry = root / kTreesFolder /
                  KeyOfTree(root, {{"snapshot", snapshot},
                                   {"project", layout.project},
                                   {"build", layout.build},
                                   {"whole", has_commit ? "yes" : "no"}});
  program.in_use = EnterEntry(root, program.entry, today.project, manifest.commit, program.run_id);
  program.tree = CheckoutIn(program.entry, today);

  const FolderMap to_tree(PlacesInSnapshot(), program.tree);
  const FolderMap to_today(PlacesInSnapshot(), today);
  for (const auto& [place, hash] : manifest.untracked)
    program.snapshot->inputs.insert(RealPath(to_today.Move(place).value()));
  program.suite = MoveIntoTree(program, project.suite);
  if (!manifest.executable.empty())
    program.suite.executable = to_tree.Move(manifest.executable).value();
  if (!manifest.program.empty() && project.suite.builds_program)
    program.suite.arguments.front() = to_tree.Move(manifest.program).value();
  for (const auto& [place, nothing] : manifest.library_folders)
    program.snapshot->library_folders.push_back(to_tree.Move(place).value());
  program.snapshot->third_party_libraries = ThirdPartyLibraries(snapshot, manifest, program.entry);
  program.restore = [snapshot, manifest, program,
                     repository = has_commit ? project.repository : nullptr](
                        bool /*everything*/, const Progress& progress) {
    const std::shared_ptr<FileLock> alone = HoldEntry(program.entry, progress);
    if (!RestoreTree(program.entry, program.run_id))
      MakeTree(snapshot, manifest, repository.get(), program);
  };
  return program;
}

}  // namespace

bool HasSnapshot(const fs::path& cache, const std::string& id) {
  const std::optional<Manifest> manifest =
      IsCacheKey(id) ? ReadManifest(cache / kSnapshotsFolder / id) : std::nullopt;
  return manifest && manifest->release == ThisRelease();
}

OpenedSnapshot OpenSnapshot(const Project& project, const std::string& id,
                            const std::string& commit) {
  if (!IsCacheKey(id) || !PathExists(project.settings.cache / kSnapshotsFolder / id)) return {};
  const fs::path root = CacheRoot(project.settings.cache);
  const fs::path snapshot = root / kSnapshotsFolder / id;
  std::optional<FileLock> no_sweep(std::in_place, root / kCacheLock, FileLock::Mode::kShared);
  if (!PathExists(snapshot)) return {};

  const std::optional<Manifest> manifest = ReadManifest(snapshot);
  if (!manifest) {
    DiscardEntry(root, snapshot);
    return {.damage = "its manifest is missing or altered"};
  }
  if (manifest->suite != project.suite.name || manifest->commit != commit ||
      manifest->release != ThisRelease())
    return {};
  const std::vector<std::string> damaged = DamagedPlaces(snapshot, *manifest);
  if (!damaged.empty()) {
    for (const std::string& place : damaged) RemoveObjectIfDamaged(root, manifest->files.at(place));
    DiscardEntry(root, snapshot);
    return {.damage = fmt::format("its copy of {} is missing or altered",
                                  Printable(fs::path(damaged.front()).filename().native()))};
  }

  const Checkout today = CheckoutOf(project.suite, project.repository.get());
  const bool has_commit =
      project.repository && project.repository->HasCommit(commit) && HasGitProgram();
  if (std::string why = WhyUnfit(*manifest, project.suite, today, has_commit); !why.empty())
    return {.why_unfit = std::move(why)};
  try {
    OldProgram program = ProgramOf(project, snapshot, *manifest, today, has_commit);
    no_sweep.reset();
    const bool is_new = !PathExists(program.tree.base);
    program.restore(/*everything=*/false, {});
    for (const auto& [path, nothing] :
         ReadFields(program.entry / "placeholders").value_or(Fields()))
      program.snapshot->placeholders.insert(path);
    if (is_new) TrimRebuilds(root, project.settings.cache_limit_bytes, program.run_id);
    return {.program = std::move(program)};
  } catch (const std::exception& error) {
    return {.why_unfit = error.what()};
  }
}

}  // namespace peakgate

// Packs a bundle.

#include "commands/bundle/bundle.h"

#include <fcntl.h>

#include <algorithm>
#include <fstream>

#include "commands/bundle/libraries.h"
#include "commands/bundle/manifest.h"
#include "commands/bundle/scripts.h"
#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "elf/loader_patches.h"
#include "machine/cpu/facts.h"
#include "observe/preloading.h"
#include "subjects/kinds/kinds.h"

namespace peakgate {
namespace {

constexpr const char* kBundleTopFolder = "peakgate-bundle";

void MakeRunnable(const fs::path& file) {
  fs::permissions(file, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                  fs::perm_options::add);
}

class Packer {
 public:
  Packer(fs::path root, std::vector<std::string> leave_out)
      : root_(std::move(root)), leave_out_(std::move(leave_out)) {}

  // Returns the names of the libraries that it leaves to the host.
  std::set<std::string> AddProgram(const fs::path& program, const fs::path& place,
                                   const Variables& variables) {
    const LinkedLibraries libraries = LibrariesForBundle(program, {}, variables);
    AddBinary(program, place);
    std::set<std::string> of_host;
    for (const auto& [name, file] : libraries.by_name) {
      const fs::path folder = BundleFolderFor(name, leave_out_);
      if (folder.empty()) {
        of_host.insert(name);
      } else if (file.empty()) {
        throw Error("{} needs {}, which is not found; build it, or use --leave-out",
                    program.string(), name);
      } else {
        AddBinary(file, folder / name);
      }
      if (name != "libc.so.6") continue;
      for (const fs::path& part : CRuntimeBeside(file)) AddBinary(part, folder / part.filename());
    }
    return of_host;
  }

  void AddScript(const char* name, const std::string& body) const {
    WriteFileAtomically(root_ / name, kBundleScriptHead + body);
    MakeRunnable(root_ / name);
  }

  // "lib/libopenblas.so.0 (34.9 MiB), ..."
  std::string Largest() const {
    std::multimap<std::uintmax_t, fs::path, std::greater<>> by_size;
    for (const auto& [place, file] : sources_) by_size.emplace(fs::file_size(file), place);
    std::vector<std::string> parts;
    for (const auto& [size, place] : by_size) {
      if (parts.size() == 3) break;
      parts.push_back(fmt::format("{} ({})", place.string(), FormatBytes(size)));
    }
    return Join(parts, ", ");
  }

  void AddBinary(const fs::path& file, const fs::path& place) {
    if (const auto [known, added] = sources_.emplace(place, file); !added) {
      if (fs::equivalent(known->second, file) || HashFile(known->second) == HashFile(file)) return;
      throw Error("{} and {} differ but have one name; make two bundles with --suite",
                  known->second.string(), file.string());
    }
    const fs::path target = root_ / place;
    fs::create_directories(target.parent_path());
    std::ofstream copy(target, std::ios::binary);
    ReadPatched(file, LoaderPatches(file), [&](std::string_view block) { copy << block; });
    if (!copy.flush()) throw Error("{}: cannot be written: {}", target.string(), ErrnoText(errno));
    MakeRunnable(target);
  }

 private:
  fs::path root_;
  std::vector<std::string> leave_out_;
  std::map<fs::path, fs::path> sources_;  // by place in the bundle
};

BundledSuite PackSuite(const Suite& suite, const fs::path& root, Packer& packer) {
  BundledSuite bundled{.name = suite.name, .tests = ListTests(suite)};
  std::erase_if(bundled.tests, IsDisabled);
  if (bundled.tests.empty()) throw Error("{} has no test to run", suite.name);
  Variables variables = DeclaredVariables(suite);
  variables.merge(CurrentVariables());
  const fs::path place = fs::path(kBundleSuites) / suite.name;
  bundled.host_libraries = packer.AddProgram(suite.executable, place, variables);
  // As it is: a run adds the paths of its host.
  WriteFileAtomically(root / fs::path(place).concat(".peakgate"),
                      TryReadFile(fs::path(suite.executable).concat(".peakgate")).value_or(""));
  for (const fs::path& file : suite.runtime_files) {
    fmt::print("warning: {} opens {} by path, so the host must have it there\n", suite.name,
               file.string());
  }
  return bundled;
}

BundleManifest PackSuites(const std::vector<Suite>& suites, const BundleOptions& options,
                          const fs::path& root, Packer& packer) {
  std::set<std::string> names;
  for (const Suite& suite : suites) names.insert(suite.name);
  const auto chosen =
      options.suites.empty() ? names : SuitesMatching(options.suites, names, "--suite");
  const auto advisory = SuitesMatching(options.advisory, names, "--advisory");
  BundleManifest manifest;
  for (const Suite& suite : suites) {
    if (!chosen.contains(suite.name)) continue;
    manifest.suites.push_back(PackSuite(suite, root, packer));
    manifest.suites.back().advisory = advisory.contains(suite.name);
  }
  for (const std::string& program : options.extra_suites) {
    const Suite suite = SuiteOf(fs::absolute(program));
    if (!names.insert(suite.name).second) {
      throw Error("--extra-suite {}: there is a suite {} already", program, suite.name);
    }
    manifest.suites.push_back(PackSuite(suite, root, packer));
    manifest.suites.back().on_request = true;
  }
  return manifest;
}

std::vector<Suite> SuitesToPack(const BuildChoice& build) {
  std::vector<Suite> suites;
  for (Suite& suite : SuitesIn(build.build_dir, build.configuration)) {
    if (const SuiteKind& kind = KindOf(suite); kind.assertion != nullptr) {
      fmt::print("note: {} is a {}, and is left out\n", suite.name, kind.noun);
    } else {
      suites.push_back(std::move(suite));
    }
  }
  if (suites.empty()) throw Error("{}: has no GoogleTest suite to pack", build.build_dir.string());
  return suites;
}

// gzip is the default, since every host can unpack it.
const char* CompressionFor(const fs::path& archive) {
  if (archive.extension() == ".xz") return "--xz";
  if (archive.extension() == ".zst") return "--zstd";
  return archive.extension() == ".tar" ? "--no-auto-compress" : "--gzip";
}

void WriteArchive(const fs::path& parent, const fs::path& archive, const char* compression) {
  // Through a descriptor, since tar takes a name with a colon for another host.
  const Descriptor file(::open(archive.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file) throw Error("{}: cannot be written: {}", archive.string(), ErrnoText(errno));
  Command tar{.arguments = {"tar", "--create", compression, "--file=-", "--owner=0", "--group=0",
                            "--mode=a+rX,go-w", "--sort=name", kBundleTopFolder},
              .directory = parent};
  tar.variables.erase("TAR_OPTIONS");
  const ExitStatus status = Child(tar, {.output = file.get()}).Wait();
  if (!status.ok()) throw Error("tar {}; no bundle was written", Describe(status));
}

void PrintPacked(const fs::path& archive, double megabytes, const BundleManifest& manifest) {
  fmt::print("Wrote {} ({:.1f} MB)\n", archive.string(), megabytes);
  for (const BundledSuite& suite : manifest.suites) {
    const std::string of_host =
        Join({suite.host_libraries.begin(), suite.host_libraries.end()}, ", ");
    fmt::print("  {}: {}{}{}\n", suite.name, FormatCount(std::ssize(suite.tests), "test"),
               suite.on_request ? ", run when named" : "",
               of_host.empty() ? "" : "; takes from the host " + of_host);
  }
  fmt::print("On the host: tar -xf {} && {}/run\n", ShellQuote(archive.filename().string()),
             kBundleTopFolder);
}

}  // namespace

int RunBundle(const BuildChoice& build, const BundleOptions& options) {
  const std::vector<Suite> suites = SuitesToPack(build);
  const Project project = OpenProject(suites.front());
  const fs::path archive = fs::absolute(options.output.empty() ? "." : options.output);
  if (!archive.has_filename() || (fs::exists(archive) && !fs::is_regular_file(archive))) {
    throw Error("--output {}: name a file, such as {}.tar.gz", options.output, kBundleTopFolder);
  }
  fs::create_directories(archive.parent_path());
  const TemporaryFolder work(archive.parent_path(), ".bundle-");
  const fs::path root = work.path() / kBundleTopFolder;

  Packer packer(root, options.leave_out);
  BundleManifest manifest = PackSuites(suites, options, root, packer);
  packer.AddProgram(ThisExecutable(), kBundleTool, CurrentVariables());
  if (const fs::path heap = OwnLibrary(kHeapLibrary); !heap.empty())
    packer.AddBinary(heap, fs::path(kBundleLibraries) / kHeapLibrary);
  packer.AddScript(
      "peakgate",
      fmt::format("architecture={}\nloader={}\n{}", ShellQuote(HostMachine().architecture),
                  ShellQuote(LoaderOf(ThisExecutable()).filename().string()), kBundleToolScript));
  packer.AddScript("run", kBundleRunScript);
  if (!project.settings.file.empty()) {
    WriteFileAtomically(root / "peakgate.json", ReadFile(project.settings.file));
  }
  if (project.repository && project.repository->Head()) {
    manifest.commit = *project.repository->Head();
    manifest.modified = !project.repository->ModifiedFiles(project.settings.baselines).empty();
  }
  WriteBundleManifest(root, manifest);

  const fs::path packed = work.path() / "archive";
  WriteArchive(work.path(), packed, CompressionFor(archive));
  const double megabytes = static_cast<double>(fs::file_size(packed)) / 1e6;
  if (megabytes >= options.max_megabytes) {
    throw Error(
        "the bundle has {:.1f} MB, and must stay under {:g}. Its largest files are {}. Use a "
        "Release build, --suite, --leave-out or an --output that ends in .tar.xz, or raise "
        "--max-megabytes",
        megabytes, options.max_megabytes, packer.Largest());
  }
  fs::rename(packed, archive);
  PrintPacked(archive, megabytes, manifest);
  return kExitFine;
}

}  // namespace peakgate

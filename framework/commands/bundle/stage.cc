#include "commands/bundle/stage.h"

#include <fcntl.h>

#include "commands/bundle/libraries.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "observe/preloading.h"

namespace peakgate {

BundleStage::BundleStage(fs::path bundle, fs::path output)
    : bundle_(std::move(bundle)),
      output_(std::move(output)),
      folder_(output_ / "peakgate" / "programs") {
  fs::remove_all(folder_);  // of a run that was killed
  fs::create_directories(folder_);
  // Started through the loader, a program could not find or restart itself by /proc/self/exe. So
  // the copies name it, by a path that is short enough to fit where the host's was named.
  if (const auto loader = GetVariable(kBundleLoaderVariable)) {
    fs::copy_file(*loader, folder_ / "ld.so");
    open_folder_ = Descriptor(::open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!open_folder_) throw Error("{}: cannot be opened: {}", folder_.string(), ErrnoText(errno));
    loader_ = fmt::format("/proc/{}/fd/{}/ld.so", fs::read_symlink("/proc/self").string(),
                          open_folder_.get());
  }
  CopyProgram(kBundleTool);
  // The tool looks for it beside itself.
  const fs::path heap = fs::path(kBundleLibraries) / kHeapLibrary;
  fs::create_directories(folder_ / kBundleLibraries);
  fs::create_symlink(bundle_ / heap, folder_ / heap);
}

BundleStage::~BundleStage() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

void BundleStage::CopyProgram(const fs::path& place) const {
  const fs::path copy = folder_ / place;
  fs::create_directories(copy.parent_path());
  std::error_code error;
  if (!fs::copy_file(bundle_ / place, copy, error)) {
    throw Error("cannot copy {} to {}: {}", (bundle_ / place).string(), copy.string(),
                error.message());
  }
  fs::permissions(copy, fs::perms::owner_all, fs::perm_options::add);
  if (::access(copy.c_str(), X_OK) != 0) {
    throw Error(
        "{}: its file system does not allow programs to run (noexec); choose another --output",
        output_.string());
  }
  if (!loader_.empty()) SetLoaderOf(copy, loader_);
}

fs::path BundleStage::Add(const BundledSuite& suite) const {
  const fs::path place = fs::path(kBundleSuites) / suite.name;
  if (!fs::exists(folder_ / place)) CopyProgram(place);
  const fs::path file = fs::path(place).concat(".peakgate");
  std::string text;
  for (std::string line : Split(ReadFile(bundle_ / file), '\n')) {
    if (line.starts_with("library=")) {
      line = "library=" + (bundle_ / kBundleLibraries / fs::path(line).filename()).string();
    }
    text += line + "\n";
  }
  // A later line outranks an earlier one. No CMake is ever run; naming one marks a real suite.
  text += fmt::format(
      "kind=googletest\nname={}\nexecutable={}\nsource_dir={}\nbuild_dir={}\ncmake=cmake\n",
      suite.name, (folder_ / place).string(), bundle_.string(), output_.string());
  WriteFileAtomically(folder_ / file, text);
  return folder_ / file;
}

std::string BundleStage::WhyNotLoadable(const BundledSuite& bundled, const Suite& suite) const {
  const LinkedLibraries libraries =
      LibrariesForBundle(suite.executable, folder_, CurrentVariables());
  std::vector<std::string> of_host;
  std::vector<std::string> others;
  for (const auto& [name, file] : libraries.by_name) {
    if (file.empty()) (bundled.host_libraries.contains(name) ? of_host : others).push_back(name);
  }
  if (!of_host.empty()) {
    return fmt::format("this host lacks {}; install it, or add its folder to LD_LIBRARY_PATH",
                       Join(of_host, ", "));
  }
  if (!others.empty()) {
    throw Error("{} needs {}, which is neither in {} nor on this host; unpack the bundle again",
                suite.name, Join(others, ", "), bundle_.string());
  }
  if (libraries.missing_versions.empty()) return "";
  const MissingVersion& missing = libraries.missing_versions.front();
  return Printable(
      fmt::format("a library of this host is too old: {}: version `{}' not found (required by {})",
                  missing.library.string(), missing.version, missing.needed_by.string()));
}

Command BundleStage::Tool(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), folder_ / kBundleTool);
  Command command{.arguments = std::move(arguments), .directory = folder_};
  // A bundle has no baselines, and must not take those of a repository that it lies in.
  command.variables.erase("PEAKGATE_BASE");
  command.variables["PEAKGATE_REPLAY"] = "off";
  command.variables["PEAKGATE_BASELINES"] = folder_ / "baselines";
  command.variables["PEAKGATE_CACHE"] = folder_ / "cache";
  return command;
}

}  // namespace peakgate

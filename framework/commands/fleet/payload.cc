#include "commands/fleet/payload.h"

#include <algorithm>

#include "commands/bundle/bundle.h"
#include "commands/bundle/manifest.h"
#include "core/settings/suite.h"
#include "core/system/error.h"
#include "core/system/process.h"
#include "core/system/text.h"
#include "subjects/kinds/kinds.h"

namespace peakgate::fleet {
namespace {

fs::path Unpack(const fs::path& archive, const fs::path& folder) {
  // An absolute path, since tar takes a colon before the first slash for another host.
  Command tar{.arguments = {"tar", "--extract", "--no-same-owner",
                            "--file=" + fs::absolute(archive).string(), "peakgate-bundle"},
              .directory = folder};
  tar.variables.erase("TAR_OPTIONS");
  const Captured run = RunCaptured(tar);
  if (!run.status.ok()) {
    throw Error(
        "{}: is not a bundle that can be unpacked ({:.300}); make one with `peakgate bundle`",
        archive.string(), Printable(Join(Split(run.errors, '\n'), "; ")));
  }
  return folder / "peakgate-bundle";
}

std::vector<std::string> MachineSuites(const BuildChoice& build) {
  std::vector<std::string> names;
  for (const Suite& suite : SuitesIn(build.build_dir, build.configuration)) {
    if (KindOf(suite).assertion == nullptr &&
        std::count(suite.labels.begin(), suite.labels.end(), "machine") > 0) {
      names.push_back(suite.name);
    }
  }
  if (names.empty()) {
    throw Error("{}: no suite has the label \"machine\"; choose with --suite, or give a --bundle",
                build.build_dir.string());
  }
  return names;
}

fs::path PackBuild(const BuildChoice& build, const Options& options, const fs::path& folder) {
  const TemporaryFolder work(folder, ".pack-");
  const fs::path archive = work.path() / "bundle.tar";
  // In a child, which keeps its output out of the report. The node's own BLAS is what is judged.
  Command pack{.arguments = {ThisExecutable(), "bundle", "--build-dir", build.build_dir, "--output",
                             archive, "--max-megabytes=100000", "--leave-out=libopenblas*"}};
  if (!build.configuration.empty()) pack.arguments.push_back("--config=" + build.configuration);
  for (const std::string& suite : options.suites.empty() ? MachineSuites(build) : options.suites) {
    pack.arguments.push_back("--suite=" + suite);
  }
  const Captured run = RunCaptured(pack);
  if (!run.status.ok()) {
    throw Error("the suites cannot be packed: {}",
                run.errors.empty() ? Describe(run.status)
                                   : ReplaceAll(std::string(Trim(run.errors)), "peakgate: ", ""));
  }
  return Unpack(archive, folder);
}

}  // namespace

fs::path ProvideBundle(const BuildChoice& build, const Options& options, const fs::path& folder) {
  if (options.bundle.empty()) return PackBuild(build, options, folder);
  if (!fs::exists(options.bundle)) throw Error("--bundle {}: no such file", options.bundle);
  return fs::is_directory(options.bundle) ? fs::canonical(options.bundle)
                                          : Unpack(options.bundle, folder);
}

bool UsesGpus(const fs::path& bundle, const Options& options) {
  for (const BundledSuite& suite : ChooseBundledTests(
           ReadBundleManifest(bundle), {.suites = options.suites, .tests = options.tests})) {
    const std::vector<std::string> lines =
        Split(ReadFile(bundle / kBundleSuites / (suite.name + ".peakgate")), '\n');
    if (std::count(lines.begin(), lines.end(), "label=gpu") > 0) return true;
  }
  return false;
}

}  // namespace peakgate::fleet

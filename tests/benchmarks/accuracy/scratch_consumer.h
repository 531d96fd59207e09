#pragma once

#include <string>
#include <vector>

#include "core/system/files.h"
#include "core/system/process.h"
#include "plan.h"

namespace peakgate::accuracy {

// A git repository with a user's project, its recorded baseline, and a build of each variant.
class ScratchConsumer {
 public:
  // Builds and records under `work_dir`, unless that was done with the same peakgate and sources.
  ScratchConsumer(const fs::path& prefix, const fs::path& work_dir);

  // Sorted by name, and so by class.
  std::vector<std::string> Workloads() const;

  // Puts the variant's binaries into the build folder, as rebuilding it would, then runs its test.
  Trial Judge(Trial trial) const;
  Trial MeasureOverhead(Trial trial) const;

  // The variant's Google Benchmark program.
  fs::path Rival(const std::string& variant) const;

  // The variant's build of the workloads.
  fs::path Library(const std::string& variant) const;
  const fs::path& prefix() const { return prefix_; }
  // Changes with peakgate, the sources and the variants.
  std::string Inputs() const;

  // How far each variant's code lies from the baseline's. Throws Error for code that did not move.
  std::string DescribeMoves() const;

 private:
  Command CommandFor(std::vector<std::string> arguments,
                     const std::string& old_side = "snapshot") const;
  fs::path CacheOf(const std::string& old_side) const;
  void Create() const;
  void Build(const Variant& variant) const;

  fs::path prefix_;
  fs::path root_;
  fs::path source_ = root_ / "source";
  fs::path build_ = root_ / "build";
  fs::path variants_ = root_ / "variants";
};

// Makes `source` a git repository with the consumer's sources at the baseline, and configures it.
void CreateConsumer(const Command& surroundings, const fs::path& prefix, const fs::path& build,
                    const std::vector<std::string>& options = {});

// Returns the output. Throws Error, with all that the program printed, when it fails.
std::string RunChecked(const Command& command);

}  // namespace peakgate::accuracy

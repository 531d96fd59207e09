#pragma once

#include <fmt/format.h>

#include <fstream>
#include <string>
#include <vector>

#include "commands/bundle/manifest.h"
#include "commands/fleet/node.h"
#include "core/results/result_files.h"
#include "core/system/json.h"
#include "core/system/text.h"

namespace peakgate::fleet {

inline Result SimulatedResult(int number, double gflops) {
  return {.suite = "machine_suite",
          .test = fmt::format("Blas.Gemm{}", number),
          .key = fmt::format("Blas.Gemm{} @EXPECT_PEAK_FLOPS", number),
          .assertion = "EXPECT_PEAK_FLOPS",
          .verdict = Verdict::kPass,
          .file = "suites/machine/openblas_suite.cc",
          .line = 70,
          .fingerprint = "epyc-64c-512g-0123abcd",
          .summary = "It reaches 89% of peak; 80% is required.",
          .brief = "89% of peak, needs 80%",
          .details = {{"measured", "72.1 GFLOP/s (fp64, 1 thread declared)"},
                      {"peak", "81.0 GFLOP/s (AVX-512, measured alongside)"}},
          .figures = FiguresNamed({{"flops_per_second", gflops * 1e9},
                                   {"peak_flops_per_second", 81e9},
                                   {"cores", 1},
                                   {"measuring_seconds", 1.7},
                                   {"required_share", 0.8},
                                   {"seconds", 0.238},
                                   {"share", 0.89},
                                   {"share_high", 0.9},
                                   {"share_low", 0.88}})};
}

// With one passed result for each speed.
inline Node SimulatedNode(const std::string& name, const std::vector<double>& gflops) {
  Node node{.job = {.node = name, .ending = Ending::kMeasured},
            .platform = Platform{.fingerprint_id = "epyc", .hardware = {{"memory", "512 GiB"}}}};
  for (const double speed : gflops) {
    node.results.push_back(SimulatedResult(static_cast<int>(node.results.size()), speed));
  }
  return node;
}

// Output folders of a bundle's runs. They are copies of one that the product's own writers made,
// since those wait for the disk after every file.
class SimulatedFleet {
 public:
  explicit SimulatedFleet(int results) {
    const TemporaryFolder model;
    for (int i = 0; i < results; ++i) WriteResult(model.path(), SimulatedResult(i, 777));
    WriteRunSummary(model.path(), {}, 0);
    for (const auto& entry : fs::recursive_directory_iterator(model.path())) {
      if (!entry.is_regular_file()) continue;
      files_[entry.path().lexically_relative(model.path())] = ReadFile(entry.path());
    }
  }

  const fs::path& path() const { return folder_.path(); }

  // `gflops` is asked once for each result.
  template <typename Speed>
  void Add(const std::string& node, const Speed& gflops, const std::string& kernel = "Zen",
           const std::string& fingerprint = "epyc") const {
    const fs::path folder = path() / node;
    fs::create_directories(folder / "peakgate" / "results");
    for (const auto& [file, text] : files_) {
      std::ofstream(folder / file)
          << ReplaceAll(text, "777000000000.0", fmt::format("{}", gflops() * 1e9));
    }
    Json doctor = {{"kind", "peakgate-doctor"},
                   {"fingerprint", fingerprint},
                   {"hardware", {{"gpu", "none"}}},
                   {"environment", {{"blas_kernel", kernel}}},
                   {"findings", Json::array()}};
    if (kernel == "Prescott") {
      doctor["findings"].push_back({{"id", "blas-fallback-kernel"},
                                    {"severity", "serious"},
                                    {"evidence", "OpenBLAS runs its Prescott kernel."},
                                    {"fix", "Set OPENBLAS_CORETYPE."}});
    }
    std::ofstream(folder / "doctor.json") << FormatJson(doctor);
  }

 private:
  TemporaryFolder folder_;
  std::map<fs::path, std::string> files_;
};

}  // namespace peakgate::fleet

#include "causes/failures.h"

#include <algorithm>

#include "core/results/result_files.h"
#include "core/system/error.h"
#include "end_to_end/consumer.h"
#include "fixture_paths.h"
#include "machine/cpu/facts.h"
#include "peakgate/machine.h"

namespace peakgate {

testing::AssertionResult FailsWith(const Result& result, const std::string& id,
                                   const std::vector<std::string>& patterns) {
  if (result.verdict != Verdict::kFail || result.findings.empty() ||
      result.findings.front().id != id || !result.findings.front().serious) {
    return testing::AssertionFailure() << "wanted " << id << " first in\n" << MessageOf(result);
  }
  Words wanted = patterns;
  wanted.push_back("  cause  *  [" + id + "]");
  return Ended({0, MessageOf(result)}, 0, wanted);
}

testing::AssertionResult FailsHealthy(const Result& result) {
  const auto is_serious = [](const ResultFinding& finding) {
    return finding.serious && finding.id != "cpu-contended";
  };
  if (result.verdict != Verdict::kFail ||
      std::any_of(result.findings.begin(), result.findings.end(), is_serious)) {
    return testing::AssertionFailure() << MessageOf(result);
  }
  if (Finds(result, "cpu-contended")) return testing::AssertionSuccess();
  const auto limit = std::find_if(result.details.begin(), result.details.end(),
                                  [](const Detail& detail) { return detail.label == "limit"; });
  if (limit == result.details.end()) {
    return Ended({0, MessageOf(result)}, 0, {"cause*No cause was found"});
  }
  // On some hosts, a system call of OpenMP takes longer than the loop around it.
  return Ended({0, MessageOf(result)}, 0,
               {limit->text.starts_with("the operating system") ? "hot*of the time" : "hot loop"});
}

bool Finds(const Result& result, const std::string& id) {
  return std::any_of(
      result.findings.begin(), result.findings.end(),
      [&](const ResultFinding& finding) { return finding.serious && finding.id == id; });
}

Result RunSuiteIn(const fs::path& folder, const fs::path& suite, const std::string& test,
                  const Variables& variables) {
  Command command{{suite, "--gtest_filter=" + test}, folder, variables};
  command.variables.merge(CleanVariables());
  const Ran ran = RunToEnd(command);
  std::vector<Result> results = ReadResults(folder);
  std::erase_if(results, [&](const Result& result) { return result.test != test; });
  if (results.empty() || ran.code > 1) throw Error("{} gave no result: {}", test, ran.text);
  return results.back();
}

bool CpuHas(const std::string& instruction_set) {
  const std::vector<std::string>& sets = HostMachine().instruction_sets;
  return std::find(sets.begin(), sets.end(), instruction_set) != sets.end();
}

Variables OpenBlasWith(std::string kernel) {
  // Left to itself, an OpenBLAS that is older than the CPU would pick a fallback.
  if (kernel.empty()) kernel = CpuHas("AVX-512") ? "SkylakeX" : "Haswell";
  return {{"BLAS", kOpenBlasFile}, {"OPENBLAS_CORETYPE", kernel}, {"OPENBLAS_NUM_THREADS", "1"}};
}

CpuList FirstCpus(std::size_t count) {
  CpuList cpus = ProcessAffinity();
  cpus.resize(std::min(count, cpus.size()));
  return cpus;
}

}  // namespace peakgate

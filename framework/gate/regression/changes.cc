#include "gate/regression/changes.h"

#include <algorithm>

#include "core/system/encoding.h"
#include "core/system/text.h"
#include "diagnosis/full_environment.h"
#include "elf/libraries.h"
#include "gate/causes/attempt.h"

namespace peakgate {
namespace {

constexpr std::size_t kMostChanges = 12;
constexpr std::size_t kMostCommits = 5;
constexpr std::size_t kMostFiles = 8;
constexpr std::size_t kMostLineBytes = 200;

std::string CappedLines(std::vector<std::string> lines, std::size_t count, std::size_t most) {
  lines.resize(std::min(lines.size(), most));
  for (std::string& line : lines) {
    if (line.size() > kMostLineBytes) line = std::string(ClipUtf8(line, kMostLineBytes)) + "...";
    line = Printable(line);
  }
  if (count > lines.size()) lines.push_back(fmt::format("and {} more", count - lines.size()));
  return Join(lines, "\n");
}

bool LoadsAllOwnLibraries(const Suite& suite, const std::vector<fs::path>& loaded) {
  return std::all_of(suite.libraries.begin(), suite.libraries.end(), [&](const fs::path& own) {
    return std::any_of(loaded.begin(), loaded.end(), [&](const fs::path& file) {
      std::error_code absent;
      return fs::equivalent(own, file, absent);
    });
  });
}

}  // namespace

std::vector<Difference> ChangesSinceRecord(const Regression& regression) {
  if (!regression.baseline.record || IsImported(regression.baseline.record->figures)) return {};
  const Assertion& assertion = regression.assertion;
  const ProgramState program = assertion.inspect();
  const std::vector<fs::path> loaded = AllOf(program.libraries);
  Environment today = FullEnvironment(assertion.project.suite, loaded, program.variables,
                                      BlasQuestion::kAnyLibrary);
  // A record describes what all the tests of the suite load, and this process may have run one.
  if (today.blas == "none") today.blas.clear();
  if (!LoadsAllOwnLibraries(assertion.project.suite, loaded)) {
    today.instruction_set = today.gpu_architectures = today.optimization = "";
  }
  today.gpu_driver = assertion.gpu ? DescribeDriver(*assertion.gpu) : "";
  return Differences(regression.baseline.record->environment, today);
}

std::string DescribeChanges(const std::vector<Difference>& changes) {
  std::vector<std::string> lines;
  lines.reserve(changes.size());
  for (const Difference& change : changes) lines.push_back(change.text);
  return CappedLines(std::move(lines), changes.size(), kMostChanges);
}

std::vector<std::string> ShowChanges(Assertion& assertion, const Baseline& baseline,
                                     const std::vector<Difference>& changes) {
  Result& result = assertion.result;
  const Project& project = assertion.project;
  if (!changes.empty()) result.Add("changed", DescribeChanges(changes));
  Changes since;
  Attempt(result, "The commits since the baseline could not be listed", [&] {
    const std::string& commit = baseline.commit;
    if (!project.repository || !project.repository->HasCommit(commit)) return;
    since = project.repository->ChangesSince(commit, std::nullopt, project.settings.baselines,
                                             kMostCommits);
  });
  std::vector<std::string> titles;
  titles.reserve(since.commits.size());
  for (const CommitTitle& commit : since.commits) {
    titles.push_back(fmt::format("{} {}", ShortCommit(commit.id), commit.subject));
  }
  if (!titles.empty()) result.Add("commits", CappedLines(titles, since.commit_count, kMostCommits));
  if (!since.files.empty()) {
    result.Add("files", CappedLines(since.files, since.files.size(), kMostFiles));
  }
  return since.files;
}

}  // namespace peakgate

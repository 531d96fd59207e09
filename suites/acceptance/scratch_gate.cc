#include "scratch_gate.h"

#include <git2.h>

#include <cstdlib>
#include <memory>

#include "core/results/result_files.h"
#include "core/settings/suite.h"
#include "core/system/error.h"
#include "core/system/text.h"

namespace peakgate {
namespace {

constexpr const char* kSuiteFile = "subject.peakgate";

void CheckGit(int status) {
  if (status >= 0) return;
  const git_error* const error = git_error_last();
  throw Error("cannot make a scratch repository: {}", error != nullptr ? error->message : "");
}

// What `make` hands out through its first parameter.
template <typename T, typename Make, typename... Arguments>
std::unique_ptr<T, void (*)(T*)> GitObject(void (*release)(T*), Make make, Arguments... arguments) {
  T* object = nullptr;
  CheckGit(make(&object, arguments...));
  return {object, release};
}

void MakeRepositoryWithOneCommit(const fs::path& folder) {
  CheckGit(git_libgit2_init());
  const auto repository = GitObject(git_repository_free, git_repository_init, folder.c_str(), 0U);
  const auto index = GitObject(git_index_free, git_repository_index, repository.get());
  git_oid id;
  CheckGit(git_index_write_tree(&id, index.get()));
  const auto tree = GitObject(git_tree_free, git_tree_lookup, repository.get(), &id);
  const auto author =
      GitObject(git_signature_free, git_signature_now, "peakgate", "peakgate@example.invalid");
  CheckGit(git_commit_create(&id, repository.get(), "HEAD", author.get(), author.get(), nullptr,
                             "Baseline", tree.get(), 0, nullptr));
}

}  // namespace

ScratchGate::ScratchGate(const ScratchSubject& baseline)
    : folder_(SuiteOf(ThisExecutable()).build_dir, "acceptance-"),
      // So it lies in a build folder and in a bundle.
      tool_(ThisExecutable().parent_path().parent_path() / "bin/peakgate"),
      source_(folder_.path() / "source"),
      build_(folder_.path() / "build") {
  MakeRepositoryWithOneCommit(source_);
  WriteFileAtomically(build_ / "CMakeCache.txt", "CMAKE_BUILD_TYPE:STRING=Release\n");
  fs::create_symlink(ThisExecutable(), build_ / "cmake");
  fs::create_symlink(ThisExecutable(), build_ / "ctest");
  Install(baseline);
  const Captured run = RunTool({"record", "--build-dir", build_, "--tests", baseline.test});
  if (run.status.ok()) return;
  if (const Result result = Judge(baseline); result.verdict == Verdict::kSkipped) {
    why_skipped_ = result.brief;
    return;
  }
  throw Error("the baseline was not recorded:\n{}{}", run.output, run.errors);
}

// A snapshot keeps its program and the file with its argument, so the old side stays as it was.
void ScratchGate::Install(const ScratchSubject& subject) const {
  fs::copy_file(subject.program, build_ / "subject", fs::copy_options::overwrite_existing);
  WriteFileAtomically(build_ / "argument.txt", subject.argument);
  const std::string text = fmt::format(
      "kind=googletest\n"
      "name=subject\nexecutable={0}/subject\nsource_dir={1}\nbuild_dir={0}\ncmake={0}/cmake\n"
      "configuration=Release\nargument={2}\n",
      build_.string(), source_.string(), subject.argument.empty() ? "" : "@argument.txt");
  WriteFileAtomically(build_ / kSuiteFile, text);
  WriteFileAtomically(build_ / "peakgate/suites/Release" / kSuiteFile, text);
}

Captured ScratchGate::RunTool(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), tool_);
  Command command{.arguments = std::move(arguments), .directory = build_};
  // It is the default settings that are on trial.
  std::erase_if(command.variables, [](const auto& entry) {
    return MatchesFilter(entry.first, "GTEST_*:GIT_*:PEAKGATE_*-PEAKGATE_INTERNAL_*");
  });
  command.variables["PEAKGATE_CACHE"] = folder_.path() / "cache";
  return RunCaptured(command);
}

Result ScratchGate::Judge(const ScratchSubject& today) const {
  Install(today);
  const Captured run = RunTool({"launch", build_ / kSuiteFile, today.test});
  const std::vector<Result> results = ReadResults(build_);
  if (results.size() != 1) throw Error("the gate gave no verdict:\n{}{}", run.output, run.errors);
  return results.front();
}

void ScratchGate::StandInIfAsked(const fs::path& called_as) {
  // There is nothing to build, and no test has a property.
  if (called_as.filename() == "cmake" || called_as.filename() == "ctest") std::_Exit(0);
}

}  // namespace peakgate

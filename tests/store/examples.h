#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/system/error.h"
#include "store/git/back_ends.h"
#include "store/records/lookup.h"
#include "store/records/store.h"
#include "support/error_text.h"
#include "support/scratch_repository.h"

namespace peakgate {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

inline constexpr const char* kOurHardware = "our-cpu-11111111";
inline constexpr const char* kOtherHardware = "other-cpu-22222222";
inline constexpr const char* kExampleCommit = "0123456789abcdef0123456789abcdef01234567";

inline Record ExampleRecord(const std::string& commit, const std::vector<std::string>& keys = {"A"},
                            const std::string& hardware = kOurHardware) {
  Recording recording{.time = "2026-01-31T12:00:00Z"};
  for (const std::string& key : keys) {
    recording.workloads[key] = {.test = key, .amount = 0.25, .processes = 5, .cores = 1};
  }
  return {.suite = "suite",
          .commit = commit,
          .source_hash = "abcd",
          .fingerprint = {.id = hardware},
          .recordings = {recording}};
}

// Sets a variable of this process for the length of a scope.
class VariableInScope {
 public:
  VariableInScope(const char* name, const std::string& value)
      : name_(name), before_(GetVariable(name)) {
    ::setenv(name, value.c_str(), 1);
  }
  VariableInScope(const VariableInScope&) = delete;
  VariableInScope& operator=(const VariableInScope&) = delete;
  ~VariableInScope() { before_ ? ::setenv(name_, before_->c_str(), 1) : ::unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> before_;
};

// A repository with a store. Each test runs with libgit2 first, and with the git program alone.
class CheckoutTest : public testing::TestWithParam<std::string> {
 protected:
  const ScratchRepository& repo() const { return *repo_; }
  void Reinitialise(const std::vector<std::string>& options) {
    repo_ = std::make_unique<ScratchRepository>(options);
  }
  fs::path Store() const { return repo().root() / "baselines"; }

  static std::unique_ptr<Repository> Open(const fs::path& folder) {
    return GetParam() == "GitProgram" ? OpenWithGitProgram(folder) : OpenRepository(folder);
  }
  std::unique_ptr<Repository> Open() const { return Open(repo().root()); }

  std::string Change(const std::string& file = "code.cc") {
    repo().Write(file, std::to_string(++changes_));
    return repo().Commit();
  }

  // Records HEAD, each time a second later, and leaves the file uncommitted.
  fs::path RecordHead(const std::vector<std::string>& keys = {"A"},
                      const std::string& hardware = kOurHardware) {
    const auto repository = Open();
    Record record = ExampleRecord(*repository->Head(), keys, hardware);
    record.source_hash = repository->SourceHash(record.commit, Store());
    record.recordings[0].time = fmt::format("2026-01-31T12:00:{:02}Z", ++recordings_);
    return AddRecord(Store(), record);
  }

  // Commits a change, then its record. Returns the recorded commit.
  std::string ChangeAndRecord(const std::vector<std::string>& keys = {"A"},
                              const std::string& file = "code.cc") {
    std::string commit = Change(file);
    RecordHead(keys);
    repo().Commit("record");
    return commit;
  }

  std::string Squash(const std::string& branch) const {
    repo().Git({"merge", "--quiet", "--squash", branch});
    return repo().Commit("squashed");
  }
  void Switch(const std::string& branch) const { repo().Git({"checkout", "--quiet", branch}); }
  void Branch(const std::string& name) const { repo().Git({"checkout", "--quiet", "-b", name}); }

  fs::path Clone(std::vector<std::string> options) const {
    repo().Git({"config", "uploadpack.allowFilter", "true"});
    options.insert(options.begin(), {"clone", "--quiet"});
    options.insert(options.end(), {"file://" + repo().root().string(), "a clone"});
    GitIn(repo().outside(), options);
    return repo().outside() / "a clone";
  }

  BaselineQuery QueryIn(const fs::path& root, const std::optional<std::string>& base = {}) const {
    return {root / "baselines", repo().outside() / "cache", "suite", kOurHardware, base};
  }
  Lookup LookIn(const fs::path& root, const std::string& key = "A",
                const std::optional<std::string>& base = {}) const {
    return FindBaseline(Open(root).get(), QueryIn(root, base), key);
  }
  Baseline FindIn(const fs::path& root, const std::string& key = "A",
                  const std::optional<std::string>& base = {}) const {
    const Lookup lookup = LookIn(root, key, base);
    if (!lookup.baseline) throw Error("no baseline: {}", lookup.why_none);
    return *lookup.baseline;
  }
  Baseline Find(const std::string& key = "A", const std::optional<std::string>& base = {}) const {
    return FindIn(repo().root(), key, base);
  }
  std::map<std::string, Baseline> FindAll(const std::optional<std::string>& base = {}) const {
    return FindAllBaselines(Open().get(), QueryIn(repo().root(), base));
  }

 private:
  VariableInScope no_user_settings_{"GIT_CONFIG_GLOBAL", "/dev/null"};
  VariableInScope no_system_settings_{"GIT_CONFIG_NOSYSTEM", "1"};
  std::unique_ptr<ScratchRepository> repo_ = std::make_unique<ScratchRepository>();
  int changes_ = 0;
  int recordings_ = 0;
};

#define WITH_BOTH_BACK_ENDS(suite)                                                    \
  INSTANTIATE_TEST_SUITE_P(BackEnds, suite, testing::Values("Libgit2", "GitProgram"), \
                           [](const auto& instance) { return instance.param; })

}  // namespace peakgate

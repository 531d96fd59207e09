#include "sides/changes/test_files.h"

#include <fmt/format.h>
#include <algorithm>

#include "core/system/paths.h"
#include "core/system/text.h"
#include "sides/changes/python_tests.h"
#include "sides/changes/tokens.h"
#include "store/git/git_command.h"

namespace peakgate {
namespace {

class TestFileSearch {
 public:
  TestFileSearch(const ChangedFiles& changed, const Suite& suite)
      : changed_(&changed), suite_(&suite), root_(changed.repository().Root()) {}

  TestFiles Run() {
    for (const fs::path& file : suite_->sources) Visit(NameOf(file), "");
    for (const std::string& name : changed_->names()) {
      if (IsCompiledSource(name) && MayBeLinked(name) && HoldsTestCode(name)) Visit(name, "");
    }
    for (const auto& [name, includer] : unclear_) {
      if (!IsHelper(name, includer)) continue;
      found_.helpers[name] = changed_->After(name).value_or("");
      found_.helpers_hold_code |= DefinesFunctions(TokensOf(found_.helpers[name]));
    }
    found_.has_other_changes = std::any_of(
        changed_->names().begin(), changed_->names().end(), [&](const std::string& name) {
          return IsCompiledSource(name) && !found_.helpers.contains(name) && !HoldsTestCode(name);
        });
    if (IsCommandLine(*suite_) && found_.helpers.empty()) AddScripts();
    return found_;
  }

 private:
  // A script that asks for less must not make up for slower code in the modules that it calls.
  void AddScripts() {
    std::set<std::string> named;
    for (const std::string& word : Split(Join(suite_->arguments, " "), ' '))
      named.insert(NameOf(PlainPath(WorkingFolderOf(*suite_) / word)));
    for (const std::string& name : changed_->names()) {
      const std::optional<std::string> content =
          IsScript(name) ? changed_->After(name) : std::nullopt;
      if (!content || !changed_->Before(name)) continue;
      if (named.contains(name)) found_.helpers[name] = *content;
      found_.has_other_changes |= !named.contains(name);
    }
    found_.helpers_hold_code = found_.helpers_may_be_code = true;
  }

  // Empty for a file that is built, or lies elsewhere.
  std::string NameOf(const fs::path& file) const {
    const bool is_built =
        IsInside(file, suite_->build_dir) && !IsInside(suite_->source_dir, suite_->build_dir);
    return is_built ? "" : changed_->repository().PathInTree(file);
  }

  bool HoldsTestCode(const std::string& name) const {
    return IsTestCode(TokensOf(changed_->After(name).value_or("")));
  }

  // A build command does not tell its sources.
  bool MayBeLinked(const std::string& name) const {
    return (IsListed(*suite_) && !suite_->build_command.empty()) ||
           std::any_of(suite_->linked_sources.begin(), suite_->linked_sources.end(),
                       [&](const fs::path& file) {
                         return file.filename() == fs::path(name).filename() &&
                                NameOf(file) == name;
                       });
  }

  // The include path is not known, but a file that has not changed is the same wherever it lies.
  std::vector<std::string> FilesIncluded(const std::string& includer,
                                         const std::string& header) const {
    for (const fs::path& folder : {(root_ / includer).parent_path(), suite_->source_dir}) {
      if (PathExists(folder / header)) return {NameOf(folder / header)};
    }
    std::vector<std::string> names;
    for (const std::string& name : changed_->names()) {
      if (name.ends_with("/" + header)) names.push_back(name);
    }
    return names;
  }

  void Visit(const std::string& name, const std::string& includer) {
    const std::optional<std::string> content =
        name.empty() || !seen_.insert(name).second ? std::nullopt : changed_->After(name);
    if (!content) return;
    const Tokens tokens = TokensOf(*content);
    const std::string old_name = changed_->NameBefore(name);
    const std::optional<std::string> before = changed_->Before(old_name);
    const bool differs =
        changed_->names().contains(name) && (!before || TokensOf(*before) != tokens);
    if (IsTestCode(tokens)) {
      if (differs) found_.changed.insert(name);
      test_folders_.insert(fs::path(name).parent_path());
    } else if (before) {
      // The code under test stays the commit's, also under a new name.
      const fs::path old = (root_ / old_name).lexically_relative((root_ / name).parent_path());
      if (old_name != name) found_.files[name] = fmt::format("#include \"{}\"\n", old.native());
      if (differs) unclear_.emplace(name, includer);
      return;
    } else if (includer.empty() || IsAtOrBelow(root_ / name, (root_ / includer).parent_path())) {
      found_.holds_new_code |= DefinesFunctions(tokens) && changed_->names().contains(name);
    } else {
      return;
    }
    found_.files[name] = *content;
    for (const std::string& header : IncludesIn(tokens)) {
      for (const std::string& included : FilesIncluded(name, header)) Visit(included, name);
    }
  }

  // It lies among the tests, and no code under test includes it.
  bool IsHelper(const std::string& name, const std::string& includer) const {
    const fs::path folder = fs::path(name).parent_path();
    const auto holds_it = [&](const fs::path& tests) {
      return folder == tests || (!tests.empty() && IsAtOrBelow(folder, tests));
    };
    if (std::none_of(test_folders_.begin(), test_folders_.end(), holds_it)) return false;
    if (includer.empty()) return true;
    if (!HasGitProgram()) return false;
    const std::vector<std::string> users = Split(
        RunCaptured(
            GitCommand(root_, {"grep", "-z", "-l", "-I", "-F", "-e", fs::path(name).filename()}))
            .output,
        '\0');
    return std::none_of(users.begin(), users.end(), [&](const std::string& user) {
      return user != name && IsCompiledSource(user) && !HoldsTestCode(user);
    });
  }

  const ChangedFiles* changed_;
  const Suite* suite_;
  fs::path root_;
  TestFiles found_;
  std::set<std::string> seen_;
  std::set<fs::path> test_folders_;
  std::map<std::string, std::string> unclear_;  // each with the test that includes it, if one does
};

}  // namespace

std::shared_ptr<const TestFiles> TestFilesSince(const Project& project, const std::string& commit) {
  const auto changed = FilesChangedSince(project, commit);
  if (!changed) return std::make_shared<const TestFiles>();
  return Remember(project, "test files since " + commit, [&] {
    const Suite& suite = project.suite;
    return std::make_shared<const TestFiles>(suite.python_tests == Suite::PythonTests::kNone
                                                 ? TestFileSearch(*changed, suite).Run()
                                                 : PythonTestFiles(*changed, suite));
  });
}

}  // namespace peakgate

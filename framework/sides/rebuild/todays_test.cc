#include "sides/rebuild/todays_test.h"

#include <algorithm>
#include <cctype>
#include <set>
#include "core/settings/spelling.h"
#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "store/git/trees.h"

namespace peakgate {
namespace {

std::vector<std::string> IncludesIn(const std::string& content) {
  std::vector<std::string> names;
  for (const std::string& line : Split(content, '\n')) {
    if (!MatchesPattern(line, "*#*include*")) continue;
    const std::size_t start = line.find_first_of("<\"");
    const std::size_t end = line.find_first_of(">\"", start + 1);
    if (start != std::string::npos && end != std::string::npos)
      names.push_back(line.substr(start + 1, end - start - 1));
  }
  return names;
}

}  // namespace

bool IsTestCode(const std::string& name, const std::string& content) {
  std::string words = LowerCase(name);
  std::replace_if(
      words.begin(), words.end(), [](unsigned char c) { return std::isalpha(c) == 0; }, ' ');
  for (const std::string& word : Split(words, ' ')) {
    if (MatchesFilter(word, "test:tests:testing:unittest:bench:benches:benchmark:benchmarks:perf"))
      return true;
  }
  const std::vector<std::string> includes = IncludesIn(content);
  return std::any_of(includes.begin(), includes.end(), [](const std::string& header) {
    return MatchesFilter(header, "peakgate/*:gtest/gtest.h:gmock/gmock.h:benchmark/benchmark.h");
  });
}

TodaysTest FindTodaysTest(const Repository& repository, const std::string& commit,
                          const Suite& today) {
  const fs::path recipe = SuiteFileOf(today).replace_extension(".cmake");
  if (!PathExists(recipe))
    throw Error("{} is missing; run cmake on the build folder again", recipe.string());
  TodaysTest test{ReadFile(recipe)};
  Trees trees(repository);
  std::vector<fs::path> files = today.sources;
  std::set<fs::path> seen;
  while (!files.empty()) {
    const fs::path file = RealPath(files.back());
    files.pop_back();
    const std::string name = repository.PathInTree(file);
    std::error_code absent;
    if (name.empty() || !fs::is_regular_file(file, absent) || !seen.insert(file).second) continue;
    if (IsInside(file, today.build_dir) && !IsInside(today.source_dir, today.build_dir)) continue;
    std::string content = ReadFile(file);
    // A project that lies in a folder named "benchmarks" is not all test code.
    const std::string in_project = file.lexically_relative(RealPath(today.source_dir));
    if (!IsTestCode(in_project, content) && trees.Holds(commit, name)) continue;
    for (const std::string& header : IncludesIn(content)) {
      if (IsInside(file.parent_path() / header, file.parent_path()) || IsTestCode(header, "")) {
        files.push_back(file.parent_path() / header);
      }
      if (IsTestCode(header, "")) files.push_back(today.source_dir / header);
    }
    test.files[name] = std::move(content);
  }
  return test;
}

std::string HashOf(const TodaysTest& test) {
  std::string text = test.recipe;
  for (const auto& [name, content] : test.files) text += name + HashText(content);
  return HashText(text);
}

void AddTodaysTest(const TodaysTest& test, const Checkout& old, Command& configure) {
  for (const auto& [name, content] : test.files) {
    // A link in the old commit could lead into the user's own files.
    if (!IsInside((old.root / name).parent_path(), old.root))
      throw Error("{}: its path goes through a symbolic link in the old commit", Printable(name));
    WriteFileQuickly(old.root / name, content);
  }
  const fs::path recipe = old.build / "peakgate-recipe.cmake";
  WriteFileQuickly(recipe, test.recipe);
  for (std::string& word : configure.arguments) {
    if (word.starts_with("-DCMAKE_PROJECT_INCLUDE:"))
      word = "-DPEAKGATE_USERS_PROJECT_INCLUDE" + word.substr(word.find(':'));
  }
  configure.arguments.push_back("-DCMAKE_PROJECT_INCLUDE:FILEPATH=" + recipe.native());
}

}  // namespace peakgate

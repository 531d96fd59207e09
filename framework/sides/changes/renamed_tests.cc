#include "sides/changes/renamed_tests.h"

#include <fmt/format.h>
#include <algorithm>
#include <set>

#include "core/system/text.h"
#include "sides/changes/test_files.h"
#include "sides/changes/tokens.h"

namespace peakgate {
namespace {

using Rename = RenamedTests::Rename;

struct Sources {
  std::vector<TestDefinition> tests;
  std::vector<TestDefinition> of_other_suites;
  std::set<std::string> words;               // of the changed code under test
  std::map<std::string, std::string> files;  // of `tests`, by their names

  void Add(const std::string& file, const std::optional<std::string>& content, bool is_of_suite) {
    const Tokens tokens = TokensOf(content.value_or(""));
    if (!IsTestCode(tokens)) return words.insert(tokens.begin(), tokens.end());
    for (TestDefinition& test : TestsIn(tokens)) {
      if (is_of_suite) files[test.name] = file;
      (is_of_suite ? tests : of_other_suites).push_back(std::move(test));
    }
  }
};

bool Has(const std::vector<TestDefinition>& tests, const std::string& name) {
  return std::any_of(tests.begin(), tests.end(),
                     [&](const TestDefinition& test) { return test.name == name; });
}

struct Match {
  Rename rename;
  int differences = 0;
  std::map<std::string, std::string> functions;
};

// Another function is only the same one renamed if the code under test has just gained that name.
std::optional<Match> MatchOf(const TestDefinition& before, const TestDefinition& after,
                             const Sources& old_sources, const Sources& new_sources) {
  if (before.body.size() != after.body.size()) return std::nullopt;
  Match match{{before.name, after.name}};
  std::map<std::string, std::string> names;
  for (std::size_t i = 0; i < after.body.size(); ++i) {
    const std::string& was = before.body[i];
    const std::string& is = after.body[i];
    if (was == is) continue;
    ++match.differences;
    if (i >= 2 && after.body[i - 2] == "Name" && is.starts_with('"') && was.starts_with('"')) {
      match.rename.workloads[is.substr(1, is.size() - 2)] = was.substr(1, was.size() - 2);
      continue;
    }
    if (!IsIdentifier(was) || !IsIdentifier(is) || names.try_emplace(is, was).first->second != was)
      return std::nullopt;
    // A variable's declaration follows its type.
    const auto first = std::find(after.body.begin(), after.body.end(), is);
    const bool is_local =
        first != after.body.begin() && first[-1] != "return" &&
        (IsIdentifier(first[-1]) || MatchesFilter(first[-1], ">:&:[") || first[-1] == "*") &&
        std::count(first, after.body.end(), is) > 1;
    const bool is_renamed = old_sources.words.contains(was) && new_sources.words.contains(is) &&
                            !old_sources.words.contains(is);
    if (!is_local && !is_renamed) return std::nullopt;
    if (is_renamed) match.functions[is] = was;
  }
  return match;
}

bool MayBePerfTest(const TestDefinition& test) {
  return test.name.find('.') == std::string::npos ||
         std::any_of(test.body.begin(), test.body.end(),
                     [](const std::string& token) { return token.ends_with("_NO_REGRESSION"); });
}

RenamedTests FindRenames(const ChangedFiles& changed, const TestFiles& test_files) {
  Sources before;
  Sources after;
  for (const std::string& name : changed.names()) {
    if (!IsCompiledSource(name)) continue;
    const std::optional<std::string> content = changed.After(name);
    const bool is_of_suite = !content || test_files.files.contains(name);
    before.Add(name, changed.Before(name), is_of_suite);
    after.Add(name, content, is_of_suite);
  }
  // One that has left another suite may have come here.
  std::vector<TestDefinition> candidates = before.tests;
  std::copy_if(before.of_other_suites.begin(), before.of_other_suites.end(),
               std::back_inserter(candidates),
               [&](const TestDefinition& test) { return !Has(after.of_other_suites, test.name); });
  // The closest matches come first, and equal ones stay in the order of the sources.
  std::multimap<int, Match> matches;
  for (const TestDefinition& old_test : candidates) {
    const bool is_gone = !Has(after.tests, old_test.name);
    for (const TestDefinition& new_test : after.tests) {
      if (is_gone ? Has(candidates, new_test.name) : new_test.name != old_test.name) continue;
      if (const std::optional<Match> match = MatchOf(old_test, new_test, before, after))
        matches.emplace(match->differences, *match);
    }
  }
  RenamedTests found;
  std::set<std::string> matched;
  for (const auto& [differences, match] : matches) {
    const Rename& rename = match.rename;
    if (matched.contains(rename.before) || matched.contains(rename.after)) continue;
    matched.insert({rename.before, rename.after});
    found.functions.insert(match.functions.begin(), match.functions.end());
    if (rename.before != rename.after || !rename.workloads.empty()) found.renames.push_back(rename);
  }
  for (const TestDefinition& test : before.tests) {
    if (!Has(after.tests, test.name) && !matched.contains(test.name) && MayBePerfTest(test))
      found.gone[test.name] = before.files.at(test.name);
  }
  return found;
}

// Puts `to` in the place of a definition's name in that of a test: "Sizes/Suite.Test/1", or with a
// type "Suite/0.Test". Nothing for a test of another definition.
std::optional<std::string> WithDefinition(const std::string& test, const std::string& from,
                                          const std::string& to) {
  const std::size_t dot = from.find('.');
  if (dot != std::string::npos &&
      MatchesPattern("/" + test, fmt::format("*/{}/*{}", from.substr(0, dot), from.substr(dot)))) {
    const std::size_t start = ("/" + test).rfind("/" + from.substr(0, dot) + "/");
    const std::size_t type = start + dot;
    return test.substr(0, start) +
           ReplaceAll(to, ".", test.substr(type, test.rfind('.') - type + 1));
  }
  const std::size_t start = ("/" + test).find("/" + from);
  const std::size_t end = start + from.size();
  if (start == std::string::npos || (end < test.size() && test[end] != '/' && test[end] != '<'))
    return std::nullopt;
  return test.substr(0, start) + to + test.substr(end);
}

}  // namespace

RenamedTests TestsRenamedSince(const Project& project, const std::string& commit) {
  const auto changed = FilesChangedSince(project, commit);
  if (!changed) return {};
  return Remember(project, "tests renamed since " + commit,
                  [&] { return FindRenames(*changed, *TestFilesSince(project, commit)); });
}

std::optional<WorkloadName> NameBefore(const RenamedTests& renamed, const WorkloadName& today) {
  for (const Rename& rename : renamed.renames) {
    const std::optional<std::string> test = WithDefinition(today.test, rename.after, rename.before);
    if (!test) continue;
    std::string rest = today.key.substr(std::min(today.test.size(), today.key.size()));
    for (const auto& [is, was] : rename.workloads) {
      if (!rest.starts_with(" [" + is + "]")) continue;
      rest.replace(2, is.size(), was);
      break;
    }
    if (*test + rest != today.key) return WorkloadName{*test, *test + rest};
  }
  return std::nullopt;
}

bool WasRenamed(const RenamedTests& renamed, const std::string& key) {
  const std::string test = key.substr(0, key.find(' '));
  return std::any_of(renamed.renames.begin(), renamed.renames.end(), [&](const Rename& rename) {
    const auto is_its_name = [&](const auto& names) {
      return key.starts_with(KeyOf(test, names.second));
    };
    return WithDefinition(test, rename.before, rename.after) &&
           (rename.before != rename.after ||
            std::any_of(rename.workloads.begin(), rename.workloads.end(), is_its_name));
  });
}

}  // namespace peakgate

#include "sides/changes/python_tests.h"

#include <algorithm>
#include <regex>

#include "core/system/encoding.h"
#include "core/system/paths.h"
#include "core/system/text.h"

namespace peakgate {
namespace {

// asv's JSON may have comments and trailing commas.
std::string BenchmarkDirIn(const fs::path& file) {
  const std::regex entry(R"re("benchmark_dir"\s*:\s*"([^"]*)")re");
  for (const std::string& line : Split(DecodeText(ReadFile(file), file), '\n')) {
    const std::string code = line.substr(0, std::min<std::size_t>(line.find("//"), 4096));
    if (std::smatch found; std::regex_search(code, found, entry)) return found[1];
  }
  return "benchmarks";
}

bool HoldsPythonTests(const std::string& source, const Suite& suite) {
  const auto has = [&](const char* piece) { return source.find(piece) != std::string::npos; };
  if (suite.python_tests == Suite::PythonTests::kAsv) return has("def time_") || has("def setup");
  return (has("def test") && has("benchmark")) ||
         (has("pytest") && (has("fixture") || has("def pytest_")));
}

// The names of the functions that are benchmarks.
std::set<std::string> BenchmarksIn(const std::string& source, const Suite& suite) {
  std::set<std::string> names;
  const bool is_asv = suite.python_tests == Suite::PythonTests::kAsv;
  for (std::size_t at = 0;
       (at = source.find(is_asv ? "def time_" : "def test", at)) != std::string::npos;) {
    const std::string head = source.substr(at + 4, source.find(')', at) - at - 4);
    const std::size_t open = std::min(head.find('('), head.size());
    if (is_asv || head.find("benchmark", open) != std::string::npos)
      names.insert(head.substr(0, open));
    ++at;
  }
  return names;
}

bool HasTestsBeside(const fs::path& file, const Suite& suite) {
  const std::vector<fs::path> siblings = ChildrenOf(file.parent_path());
  return std::any_of(siblings.begin(), siblings.end(), [&](const fs::path& sibling) {
    return sibling.extension() == ".py" &&
           HoldsPythonTests(TryReadFile(sibling).value_or(""), suite);
  });
}

}  // namespace

fs::path AsvFolderOf(const Suite& suite) {
  std::vector<fs::path> folders = ChildrenOf(WorkingFolderOf(suite));
  folders.insert(folders.begin(), WorkingFolderOf(suite));
  for (const fs::path& folder : folders) {
    for (const char* name : {"asv.conf.json", "asv.conf.jsonc"}) {
      if (PathExists(folder / name)) return PlainPath(folder / BenchmarkDirIn(folder / name));
    }
  }
  return PlainPath(WorkingFolderOf(suite) / "benchmarks");
}

TestFiles PythonTestFiles(const ChangedFiles& changed, const Suite& suite) {
  const fs::path root = changed.repository().Root();
  const fs::path folder =
      suite.python_tests == Suite::PythonTests::kAsv ? AsvFolderOf(suite) : root;
  TestFiles found;
  std::set<std::string> kept;
  for (const std::string& name : changed.names()) {
    if (fs::path(name).extension() != ".py") {
      found.has_other_changes |= IsCompiledSource(name);
      continue;
    }
    const std::optional<std::string> source = changed.After(name);
    const bool may_be_test = IsInside(root / name, folder);
    if (may_be_test) {
      found.gone.merge(BenchmarksIn(changed.Before(name).value_or(""), suite));
      kept.merge(BenchmarksIn(source.value_or(""), suite));
    }
    if (!source) continue;
    const bool is_new = !changed.Before(changed.NameBefore(name));
    if (may_be_test && HoldsPythonTests(*source, suite)) {
      found.files[name] = *source;
      found.changed.insert(name);
    } else if (!may_be_test || !HasTestsBeside(root / name, suite)) {
      found.has_other_changes = true;
    } else if (is_new) {
      found.files[name] = *source;
      found.holds_new_code |=
          source->find("def ") != std::string::npos && (root / name).parent_path() == root;
    } else {
      found.helpers[name] = *source;
      found.helpers_hold_code |= source->find("def ") != std::string::npos;
    }
  }
  std::erase_if(found.gone, [&](const std::string& name) { return kept.contains(name); });
  return found;
}

}  // namespace peakgate

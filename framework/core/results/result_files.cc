#include "core/results/result_files.h"

#include <algorithm>
#include <tuple>

#include "base/strings.h"
#include "core/results/result_json.h"
#include "core/system/content_hash.h"
#include "core/system/encoding.h"
#include "core/system/error.h"
#include "core/system/paths.h"

namespace peakgate {
namespace {

constexpr std::size_t kMaxResultBytes = std::size_t{4} << 20;

// A test may fail with a message of any length, and the file must stay within its limit.
Result WithTextClipped(Result result) {
  constexpr std::size_t kMostTextBytes = 64 << 10;
  const auto clip = [](std::string& text) {
    if (text.size() > kMostTextBytes) text = std::string(ClipUtf8(text, kMostTextBytes)) + "...";
  };
  clip(result.summary);
  clip(result.brief);
  for (Detail& detail : result.details) clip(detail.text);
  return result;
}

// Readable, safe whatever the text holds, and with no dot, which separates the parts of a name.
std::string FileNamePart(const std::string& text) {
  constexpr std::size_t kReadableBytes = 80;
  std::string part = text.substr(0, kReadableBytes);
  std::replace_if(
      part.begin(), part.end(),
      [](char c) {
        return !((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9'));
      },
      '_');
  return fmt::format("{}-{:.8}", part, HashText(text));
}

fs::path ResultFile(const fs::path& build_dir, const std::string& suite, const std::string& test,
                    int number) {
  return ResultsFolder(build_dir) /
         fmt::format("{}.{}.{:04}.json", FileNamePart(suite), FileNamePart(test), number);
}

std::vector<fs::path> ResultFiles(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(folder, absent)) {
    if (entry.path().extension() == ".json") files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

void WriteResultFile(const fs::path& file, const Result& result) {
  WriteFileQuickly(file, FormatJson(ResultToJson(WithTextClipped(result))));
}

Result ReadResultFile(const fs::path& file) {
  const Json json = ParseJson(ReadFile(file, kMaxResultBytes), file.string());
  try {
    return ResultFromJson(json);
  } catch (const std::exception& error) {
    throw Error("{}: not a result that can be read ({}); delete it and run the test again",
                file.string(), error.what());
  }
}

}  // namespace

fs::path ResultsFolder(const fs::path& build_dir) { return build_dir / "peakgate" / "results"; }

void WriteResult(const fs::path& build_dir, const Result& result) {
  int number = 1;
  while (fs::exists(ResultFile(build_dir, result.suite, result.test, number))) ++number;
  WriteResultFile(ResultFile(build_dir, result.suite, result.test, number), result);
}

Result PlaceholderFor(const std::string& suite, const std::string& test, const std::string& build) {
  return {.suite = suite,
          .test = test,
          .assertion = kWholeTest,
          .summary = fmt::format("{} did not end: it timed out or was interrupted.", test),
          .brief = "did not end",
          .build = build};
}

void WritePlaceholder(const fs::path& build_dir, const Result& result) {
  WriteResultFile(ResultFile(build_dir, result.suite, result.test, 0), result);
}

void RemovePlaceholder(const fs::path& build_dir, const Result& result) {
  fs::remove(ResultFile(build_dir, result.suite, result.test, 0));
}

bool HasResult(const fs::path& build_dir, const std::string& suite, const std::string& test) {
  return PathExists(ResultFile(build_dir, suite, test, 1));
}

void MarkAsRun(const fs::path& build_dir, const std::string& suite, const std::string& test) {
  WriteFileQuickly(ResultFile(build_dir, suite, test, 0).replace_extension(".ran"),
                   suite + "\n" + test);
}

void ListExpectedTests(const fs::path& build_dir, const std::string& suite,
                       const std::set<std::string>& tests) {
  const fs::path file = ResultsFolder(build_dir) / (FileNamePart(suite) + ".tests");
  const std::string text = suite + "\n" + Join({tests.begin(), tests.end()}, "\n");
  if (TryReadFile(file) != text) WriteFileQuickly(file, text);
}

Attendance ReadAttendance(const fs::path& folder) {
  Attendance attendance;
  for (const fs::path& file : ChildrenOf(folder)) {
    if (file.extension() != ".tests" && file.extension() != ".ran") continue;
    const std::vector<std::string> lines = Split(ReadFile(file), '\n');
    TestNames& names = file.extension() == ".ran" ? attendance.marked : attendance.expected;
    for (std::size_t i = 1; i < lines.size(); ++i) names.emplace(lines.front(), lines[i]);
  }
  return attendance;
}

void ClearResults(const fs::path& build_dir, const std::string& suite, const std::string& test) {
  std::error_code unwritable;  // writing the new result reports it
  int number = 1;
  while (fs::remove(ResultFile(build_dir, suite, test, number), unwritable)) ++number;
}

void KeepOnlyResultsOf(const fs::path& build_dir, const std::string& suite,
                       const std::set<std::string>& tests) {
  const std::string suite_part = FileNamePart(suite) + ".";
  std::set<std::string> kept;
  for (const std::string& test : tests) kept.insert(suite_part + FileNamePart(test));
  for (const fs::path& file : ResultFiles(ResultsFolder(build_dir))) {
    const std::string owner = file.stem().stem().string();
    std::error_code ignored;
    if (owner.starts_with(suite_part) && !kept.contains(owner)) fs::remove(file, ignored);
  }
}

bool Staleness::IsStale(const Result& result) {
  const auto has_changed = [&](const auto& input) {
    const auto [known, is_new] = hashes_.try_emplace(input.first);
    std::error_code absent;  // a fixture may have removed what it made
    if (is_new && fs::is_regular_file(input.first, absent)) known->second = HashFile(input.first);
    return !known->second.empty() && known->second != input.second;
  };
  return (!result.build.empty() && result.build != build_) ||
         std::any_of(result.inputs.begin(), result.inputs.end(), has_changed);
}

void MarkStaleResults(const fs::path& build_dir, const std::string& suite, Staleness staleness) {
  const std::string suite_part = FileNamePart(suite) + ".";
  for (const fs::path& file : ResultFiles(ResultsFolder(build_dir))) {
    if (!file.filename().native().starts_with(suite_part)) continue;
    try {
      Result result = ReadResultFile(file);
      if (result.is_stale == staleness.IsStale(result)) continue;
      result.is_stale = !result.is_stale;
      WriteResultFile(file, result);
    } catch (const Error&) {
      continue;  // the report names a damaged file, unless its test replaces it first
    }
  }
}

std::vector<Result> ReadResults(const fs::path& build_dir) {
  return ReadResultFolder(ResultsFolder(build_dir));
}

std::vector<Result> ReadResultsOf(const fs::path& build_dir, const std::string& suite,
                                  const std::string& test) {
  std::vector<Result> results;
  for (int number = 1; fs::exists(ResultFile(build_dir, suite, test, number)); ++number) {
    results.push_back(ReadResultFile(ResultFile(build_dir, suite, test, number)));
  }
  return results;
}

std::vector<Result> ReadResultFolder(const fs::path& folder) {
  std::vector<Result> results;
  for (const fs::path& file : ResultFiles(folder)) results.push_back(ReadResultFile(file));
  std::stable_sort(results.begin(), results.end(), [](const Result& a, const Result& b) {
    return std::tie(a.suite, a.test) < std::tie(b.suite, b.test);
  });
  return results;
}

}  // namespace peakgate

#include "results/result_files.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "system/content_hash.h"
#include "system/error.h"
#include "system/json.h"

namespace peakgate {
namespace {

fs::path ResultsFolder(const fs::path& build_dir) { return build_dir / "peakgate" / "results"; }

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

std::vector<fs::path> ResultFiles(const fs::path& build_dir) {
  std::vector<fs::path> files;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(ResultsFolder(build_dir), absent)) {
    if (entry.path().extension() == ".json") files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

Json ResultToJson(const Result& result) {
  Json json = {{"format", kResultFormat},
               {"suite", result.suite},
               {"test", result.test},
               {"workload", result.workload},
               {"key", result.key},
               {"assertion", result.assertion},
               {"verdict", NameOf(result.verdict)},
               {"file", result.file},
               {"line", result.line},
               {"fingerprint", result.fingerprint},
               {"summary", result.summary},
               {"brief", result.brief},
               {"details", Json::array()},
               {"figures", Json::object()},
               {"findings", Json::array()},
               {"new", result.is_new},
               {"drift", result.drift}};
  for (const Detail& detail : result.details) {
    json["details"].push_back({{"label", detail.label}, {"text", detail.text}});
  }
  for (const ResultFinding& finding : result.findings) {
    json["findings"].push_back({{"id", finding.id},
                                {"severity", finding.serious ? "serious" : "note"},
                                {"likelihood", finding.likelihood},
                                {"evidence", finding.cause},
                                {"fix", finding.fix},
                                {"waiver", finding.waiver}});
  }
  for (const auto& [name, value] : result.figures) {
    if (std::isfinite(value)) json["figures"][name] = value;
  }
  if (const auto& baseline = result.baseline) {
    json["baseline"] = {{"commit", baseline->commit},
                        {"method", baseline->method},
                        {"accepted", baseline->accepted},
                        {"reason", baseline->reason}};
    if (baseline->distance) json["baseline"]["distance"] = *baseline->distance;
  }
  return json;
}

Result ResultFromJson(const Json& json) {
  if (json.at("format").get<int>() > kResultFormat) throw Error("a newer peakgate wrote it");
  Result result;
  json.at("suite").get_to(result.suite);
  json.at("test").get_to(result.test);
  json.at("workload").get_to(result.workload);
  json.at("key").get_to(result.key);
  json.at("assertion").get_to(result.assertion);
  const std::optional<Verdict> verdict = VerdictNamed(json.at("verdict").get<std::string>());
  if (!verdict) throw Error("{} is no verdict", json.at("verdict").dump());
  result.verdict = *verdict;
  json.at("file").get_to(result.file);
  json.at("line").get_to(result.line);
  json.at("fingerprint").get_to(result.fingerprint);
  json.at("summary").get_to(result.summary);
  json.at("brief").get_to(result.brief);
  json.at("figures").get_to(result.figures);
  json.at("new").get_to(result.is_new);
  json.at("drift").get_to(result.drift);
  for (const Json& detail : json.at("details")) {
    result.Add(detail.at("label").get<std::string>(), detail.at("text").get<std::string>());
  }
  for (const Json& finding : json.value("findings", Json::array())) {
    result.findings.push_back({.id = finding.at("id").get<std::string>(),
                               .serious = finding.at("severity") == "serious",
                               .likelihood = finding.at("likelihood").get<double>(),
                               .cause = finding.at("evidence").get<std::string>(),
                               .fix = finding.at("fix").get<std::string>(),
                               .waiver = finding.at("waiver").get<std::string>()});
  }
  if (json.contains("baseline")) {
    const Json& from = json.at("baseline");
    ResultBaseline& baseline = result.baseline.emplace();
    from.at("commit").get_to(baseline.commit);
    from.at("method").get_to(baseline.method);
    from.at("accepted").get_to(baseline.accepted);
    from.at("reason").get_to(baseline.reason);
    if (from.contains("distance")) baseline.distance = from.at("distance").get<int>();
  }
  return result;
}

}  // namespace

void WriteResult(const fs::path& build_dir, const Result& result) {
  int number = 1;
  while (fs::exists(ResultFile(build_dir, result.suite, result.test, number))) ++number;
  WriteJsonFile(ResultFile(build_dir, result.suite, result.test, number), ResultToJson(result));
}

void WritePlaceholder(const fs::path& build_dir, const Result& result) {
  WriteJsonFile(ResultFile(build_dir, result.suite, result.test, 0), ResultToJson(result));
}

void RemovePlaceholder(const fs::path& build_dir, const Result& result) {
  fs::remove(ResultFile(build_dir, result.suite, result.test, 0));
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
  for (const fs::path& file : ResultFiles(build_dir)) {
    const std::string owner = file.stem().stem().string();
    std::error_code ignored;
    if (owner.starts_with(suite_part) && !kept.contains(owner)) fs::remove(file, ignored);
  }
}

std::vector<Result> ReadResults(const fs::path& build_dir) {
  std::vector<Result> results;
  for (const fs::path& file : ResultFiles(build_dir)) {
    const Json json = ReadJsonFile(file);
    try {
      results.push_back(ResultFromJson(json));
    } catch (const std::exception& error) {
      throw Error("{}: not a result that can be read ({}); delete it and run the test again",
                  file.string(), error.what());
    }
  }
  std::stable_sort(results.begin(), results.end(), [](const Result& a, const Result& b) {
    return std::tie(a.suite, a.test) < std::tie(b.suite, b.test);
  });
  return results;
}

}  // namespace peakgate

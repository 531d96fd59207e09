// nanobench's JSON template, and the choice among its three formats.

#include <fmt/format.h>
#include <set>

#include "core/system/encoding.h"
#include "core/system/json_field.h"
#include "core/system/text.h"
#include "subjects/harness_files/figures.h"
#include "subjects/harness_files/nanobench_text.h"
#include "subjects/harness_files/printed_json.h"
#include "subjects/harness_files/readers.h"

namespace peakgate::harness_files {
namespace {

// The template escapes nothing. It gives each text a line of its own, which shows where that ends.
std::string WithEscapedTexts(std::string text) {
  for (const std::string_view key : {"title", "name", "unit"}) {
    const std::string start = fmt::format("\n            \"{}\": \"", key);
    std::string escaped;
    std::size_t copied = 0;
    for (std::size_t at = text.find(start); at < text.size(); at = text.find(start, at + 1)) {
      const std::size_t begin = at + start.size();
      const std::string_view line =
          std::string_view(text).substr(begin, text.find_first_of("\r\n", begin) - begin);
      if (!line.ends_with("\",")) continue;
      const std::string value = RepairUtf8(line.substr(0, line.size() - 2));
      // Another tool may have saved the file again, with escapes.
      if (Json::accept(fmt::format("\"{}\"", value))) continue;
      escaped += text.substr(copied, begin - 1 - copied) + Json(value).dump();
      copied = begin + line.size() - 1;
    }
    text.replace(0, copied, escaped);
  }
  return text;
}

gbench::Benchmark NanobenchResultFrom(const JsonField& result) {
  const std::string name = NanobenchName(result["title"].Text(), result["name"].Text());
  const double batch = result["batch"].Number();
  result["batch"].Require(batch > 0, "more than zero");
  std::vector<double> seconds;
  for (const JsonField& epoch : result["measurements"].Elements()) {
    seconds.push_back(epoch["elapsed"].Number() / batch);
  }
  if (!seconds.empty()) return FromSamples(name, seconds);
  return {.name = name, .error = "nanobench measured nothing; was the code optimised away?"};
}

// A program renders one report for each Bench.
std::vector<gbench::Benchmark> ReadNanobenchJson(std::string_view text, const std::string& name) {
  std::vector<gbench::Benchmark> benchmarks;
  if (!HasJsonKeys(text, {"results", "batch", "epochs"})) return benchmarks;
  for (const Json& report :
       FindJsonReports(WithEscapedTexts(std::string(text)), {"results"}, name)) {
    for (const JsonField& result : JsonField(report, {.name = name})["results"].Elements()) {
      benchmarks.push_back(NanobenchResultFrom(result));
    }
  }
  return benchmarks;
}

}  // namespace
}  // namespace peakgate::harness_files

namespace peakgate {

gbench::BenchmarkFile ParseNanobench(std::string_view bytes, const std::string& name) {
  const std::string text = DecodeText(bytes, name);
  gbench::BenchmarkFile file{.kind = "nanobench"};
  std::set<std::string> known;
  // One output may show a benchmark in several formats. The most exact one counts.
  for (const auto read : {harness_files::ReadNanobenchJson, harness_files::ReadNanobenchCsv,
                          harness_files::ReadNanobenchTables}) {
    std::vector<gbench::Benchmark> benchmarks = read(text, name);
    harness_files::NumberNames(benchmarks);
    for (gbench::Benchmark& benchmark : benchmarks) {
      if (known.insert(benchmark.name).second) file.benchmarks.push_back(std::move(benchmark));
    }
  }
  return file;
}

}  // namespace peakgate

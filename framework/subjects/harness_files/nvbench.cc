// nvbench's JSON, format 1. Its times are seconds, and its numbers are written as strings.

#include <fmt/format.h>
#include <algorithm>
#include <map>

#include "core/system/encoding.h"
#include "core/system/json_field.h"
#include "core/system/text.h"
#include "subjects/harness_files/figures.h"
#include "subjects/harness_files/printed_json.h"
#include "subjects/harness_files/readers.h"

namespace peakgate::harness_files {
namespace {

// nvbench writes null for an empty list.
std::vector<JsonField> ElementsOrNone(const JsonField& list) {
  return list.missing() ? std::vector<JsonField>() : list.Elements();
}

std::map<std::string, JsonField> SummariesOf(const JsonField& state) {
  std::map<std::string, JsonField> values;
  for (const JsonField& summary : ElementsOrNone(state["summaries"])) {
    for (const JsonField& datum : ElementsOrNone(summary["data"])) {
      if (datum["name"].Text() == "value") values.emplace(summary["tag"].Text(), datum["value"]);
    }
  }
  return values;
}

std::optional<double> FigureOf(const JsonField& value) {
  return ParseFigure(value.json().is_string() ? value.Text() : value.json().dump());
}

gbench::Benchmark BenchmarkOfState(const std::string& name, const JsonField& state) {
  if (state["is_skipped"].FlagOr(false)) {
    // An exception, or a CUDA error, is reported as a skip too.
    const std::string reason = state["skip_reason"].TextOrEmpty();
    if (reason.starts_with("Unexpected error")) return {.name = name, .error = reason};
    return {.name = name, .skip = reason};
  }
  const std::map<std::string, JsonField> values = SummariesOf(state);
  const auto find = [&](const std::string& tag) {
    return values.contains(tag) ? FigureOf(values.at(tag)) : std::nullopt;
  };
  for (const auto& [method, clock] :
       {std::pair("cold", "gpu"), std::pair("cpu_only", "cpu"), std::pair("batch", "gpu")}) {
    const std::string time = fmt::format("nv/{}/time/{}", method, clock);
    if (!values.contains(time + "/mean")) continue;
    const std::optional<double> mean = find(time + "/mean");
    if (!mean) values.at(time + "/mean").Fail("is a time, and must be a number, zero or more");
    // The noise of very few samples is infinite, or left out.
    const std::optional<double> noise = find(time + "/stdev/relative");
    return FromStatistics(
        name, {.seconds = *mean,
               .deviation_seconds = noise ? std::optional(*noise * *mean) : std::nullopt,
               .repetitions = find(fmt::format("nv/{}/sample_size", method)).value_or(1)});
  }
  return {.name = name, .skip = "nvbench did not time it, as with --profile"};
}

void RefuseOtherFormats(const JsonField& report) {
  const JsonField major = report["meta"]["version"]["json"]["major"];
  if (!major.missing()) major.Require(major.Count() == 1, "1, the only format that is known");
}

}  // namespace
}  // namespace peakgate::harness_files

namespace peakgate {

gbench::BenchmarkFile ParseNvbench(std::string_view bytes, const std::string& name) {
  using harness_files::ElementsOrNone;
  const Json json = harness_files::FindJsonReport(DecodeText(bytes, name),
                                                  {"meta", "devices", "benchmarks"}, name);
  const JsonField report(json, {.name = name});
  if (!json.contains("benchmarks")) report.Fail("has no \"benchmarks\", so it is not from nvbench");
  harness_files::RefuseOtherFormats(report);
  gbench::BenchmarkFile file{.kind = "nvbench"};
  const std::vector<JsonField> arguments = ElementsOrNone(report["meta"]["argv"]);
  if (!arguments.empty()) file.executable = arguments.front().Text();
  std::vector<std::string> devices;
  for (const JsonField& device : ElementsOrNone(report["devices"])) {
    const std::string model = device["name"].Text();
    if (std::find(devices.begin(), devices.end(), model) == devices.end()) devices.push_back(model);
  }
  file.processor = Join(devices, ", ");
  for (const JsonField& benchmark : ElementsOrNone(report["benchmarks"])) {
    for (const JsonField& state : ElementsOrNone(benchmark["states"])) {
      const std::string axes = state["name"].Text();
      file.benchmarks.push_back(harness_files::BenchmarkOfState(
          benchmark["name"].Text() + (axes.empty() ? "" : "/" + axes), state));
    }
  }
  harness_files::NumberNames(file.benchmarks);
  return file;
}

}  // namespace peakgate

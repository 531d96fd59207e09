#include "store/records/record.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "core/system/json_field.h"
#include "core/system/text.h"
#include "store/records/secrets.h"

namespace peakgate {
namespace {

constexpr std::string_view kRepairAdvice =
    "Restore the file from git, or delete it and record again";

bool IsFileName(std::string_view name) {
  return !name.empty() && name != "." && name != ".." && name.find('/') == std::string_view::npos &&
         Printable(name) == name;
}
// The store passes over hidden entries.
bool IsStoreName(std::string_view name) { return IsFileName(name) && name.front() != '.'; }
bool IsHashText(std::string_view text) { return !text.empty() && text.size() <= 64 && IsHex(text); }

bool IsUtcTime(std::string_view text) {
  constexpr std::string_view kLargest = "9999-19-39T29:59:69Z";
  return std::equal(
      text.begin(), text.end(), kLargest.begin(), kLargest.end(),
      [](char c, char max) { return max >= '0' && max <= '9' ? c >= '0' && c <= max : c == max; });
}

DeclaredWork WorkFrom(const JsonField& field) {
  if (field.missing()) return {};
  field.RequireObject(
      {"bytes", "cold_cache", "command", "flops", "items", "on_stream", "percentile", "precision"});
  DeclaredWork work{.flops = field["flops"].NumberOrZero(),
                    .precision = field["precision"].TextOrEmpty(),
                    .bytes = field["bytes"].NumberOrZero(),
                    .items = field["items"].NumberOrZero(),
                    .percentile = field["percentile"].NumberOrZero(),
                    .cold_cache = field["cold_cache"].FlagOr(false),
                    .on_stream = field["on_stream"].FlagOr(false),
                    .command = CommandWithoutSecrets(field["command"].TextOrEmpty())};
  field["percentile"].Require(work.percentile <= 1, "a share from 0 to 1");
  return work;
}

double RatioFrom(const JsonField& field) {
  field.Require(field.Number() > 0, "above zero");
  return field.Number();
}

AcceptedChange ChangeFrom(const JsonField& field) {
  field.RequireObject({"commit", "ratio"});
  return {field["commit"].Text(IsCommitId, "a full commit id"), RatioFrom(field["ratio"])};
}

bool IsMetricName(std::string_view name) { return MetricNamed(name) != nullptr; }

StoredFigures FiguresFrom(const JsonField& field) {
  field.RequireObject({"amount",     "calls",     "changes",   "cores",      "earlier_changes",
                       "error",      "inputs",    "is_change", "kernels",    "limit",
                       "metric",     "processes", "ratio",     "replayed",   "seconds",
                       "since_base", "spread",    "test",      "unaccepted", "work"});
  const bool is_time = field["metric"].missing();
  const JsonField amount = field[is_time ? "seconds" : "amount"];
  StoredFigures figures{.test = field["test"].Text(),
                        .work = WorkFrom(field["work"]),
                        .replayed = field["replayed"].FlagOr(true),
                        .amount = amount.Number(),
                        .spread = field["spread"].Number(),
                        .processes = field["processes"].Count(),
                        .cores = field["cores"].Count()};
  if (!field["error"].missing()) figures.error = field["error"].Text();
  if (!field["kernels"].missing()) figures.kernels = field["kernels"].Count();
  if (!is_time) figures.metric = field["metric"].Text(IsMetricName, "the name of a metric");
  amount.Require(figures.amount > 0 || MetricOf(figures).exact || !HasAmount(figures),
                 "above zero");
  figures.amount = MetricOf(figures).Shown(figures.amount);
  if (!field["calls"].missing()) figures.calls = field["calls"].Count<std::int16_t>();
  if (!field["inputs"].missing()) figures.inputs = field["inputs"].Text(IsHashText, "hex digits");
  if (!field["limit"].missing()) figures.limit = field["limit"].Number();
  if (!field["changes"].missing()) figures.changes = field["changes"].Count<std::int16_t>();
  if (!field["ratio"].missing()) figures.ratio = RatioFrom(field["ratio"]);
  if (!field["unaccepted"].missing()) figures.unaccepted = RatioFrom(field["unaccepted"]);
  figures.is_change = field["is_change"].FlagOr(false);
  if (!field["since_base"].missing()) figures.since_base = ChangeFrom(field["since_base"]);
  if (field["earlier_changes"].missing()) return figures;
  for (const JsonField& change : field["earlier_changes"].Elements())
    figures.earlier_changes.push_back(ChangeFrom(change));
  return figures;
}

Environment EnvironmentFrom(const JsonField& field) {
  field.RequireObject({"blas", "blas_kernel", "compiler", "configuration", "container",
                       "dependencies", "flags", "gpu_architectures", "gpu_driver",
                       "instruction_set", "instrumentation", "kernel", "libraries", "optimization",
                       "options", "packages", "system", "variables"});
  Environment environment{.compiler = field["compiler"].Text(),
                          .configuration = field["configuration"].Text(),
                          .flags = FlagsWithoutSecrets(field["flags"].Text()),
                          .instrumentation = field["instrumentation"].TextOrEmpty()};
  for (const auto& [name, library] : field["libraries"].Members()) {
    if (!IsFileName(name)) library.Fail("must be named without a folder");
    library.RequireObject({"file", "hash"});
    environment.libraries[name] = {library["file"].Text(IsFileName, "a name without a folder"),
                                   library["hash"].Text(IsHashText, "hex digits")};
  }
  for (const auto& [name, value] : field["variables"].Members()) {
    environment.variables[name] = value.Text();
  }
  environment.variables = TuningVariables(environment.variables);
  for (const auto& [name, value] : field["options"].MembersOrNone())
    environment.options[name] = value.Text();
  for (const auto& [name, hash] : field["dependencies"].MembersOrNone())
    environment.dependencies[name] = hash.Text(IsHashText, "hex digits");
  for (const auto& [name, version] : field["packages"].MembersOrNone())
    environment.packages[name] = version.Text();
  for (const EnvironmentText& text : kEnvironmentTexts) {
    environment.*text.member = field[text.key].TextOrEmpty();
  }
  return environment;
}

constexpr std::array<std::pair<const char*, std::vector<std::string> InputList::*>, 4> kInputKeys =
    {{{"code", &InputList::code},
      {"examined", &InputList::examined},
      {"files", &InputList::files},
      {"variables", &InputList::variables}}};

InputList InputsFrom(const JsonField& field) {
  field.RequireObject({"code", "examined", "files", "variables"});
  InputList inputs;
  for (const auto& [key, member] : kInputKeys) {
    if (field[key].missing()) continue;
    for (const JsonField& name : field[key].Elements()) (inputs.*member).push_back(name.Text());
  }
  return inputs;
}

Recording RecordingFrom(const JsonField& field, std::set<std::string>& keys) {
  field.RequireObject(
      {"environment", "inputs", "reason", "removed", "snapshot", "time", "workloads"});
  Recording recording{.time = field["time"].Text(IsUtcTime, "a time such as 2026-01-31T12:00:00Z"),
                      .reason = field["reason"].TextOrEmpty(),
                      .environment = EnvironmentFrom(field["environment"])};
  const JsonField snapshot = field["snapshot"];
  if (!snapshot.missing()) recording.snapshot = snapshot.Text(IsHashText, "hex digits");
  for (const auto& [key, figures] : field["workloads"].Members()) {
    if (key.empty()) figures.Fail("has an empty key");
    if (!keys.insert(key).second) figures.Fail("appears in two recordings");
    recording.workloads[key] = FiguresFrom(figures);
  }
  for (const auto& [hash, inputs] : field["inputs"].MembersOrNone()) {
    recording.inputs[hash] = InputsFrom(inputs);
  }
  for (const auto& [key, changes] : field["removed"].MembersOrNone()) {
    if (!keys.insert(key).second) changes.Fail("appears in the record twice");
    recording.removed[key] = changes.Count<std::int16_t>();
  }
  return recording;
}

Fingerprint FingerprintFrom(const JsonField& field) {
  field.RequireObject({"caches", "cpu", "gpu", "id", "memory_gib", "usable_cores"});
  return {.id = field["id"].Text(IsStoreName, "a folder name"),
          .cpu = field["cpu"].Text(),
          .usable_cores = field["usable_cores"].Count(),
          .caches = field["caches"].Text(),
          .memory_gib = field["memory_gib"].Count(),
          .gpu = field["gpu"].TextOrEmpty()};
}

void RequireAgreementWithPath(const JsonField& top, const fs::path& file) {
  const fs::path folder = file.parent_path();
  if (!IsCommitId(folder.filename().native())) return;
  const auto require = [](const JsonField& field, const fs::path& name) {
    if (field.Text() != name.native()) {
      field.Require(false, fmt::format("\"{}\", as in the file's path", name.string()));
    }
  };
  require(top["suite"], file.stem());
  require(top["commit"], folder.filename());
  require(top["fingerprint"]["id"], fs::absolute(folder).parent_path().filename());
}

// More digits would be noise in a diff. What is not finite stays, and is refused on reading.
double Rounded(double value, int digits) {
  return ParseNumber(fmt::format("{:.{}g}", value, digits)).value_or(value);
}

Json WorkToJson(const DeclaredWork& work) {
  Json json = Json::object();
  if (work.flops != 0) json["flops"] = work.flops;
  if (!work.precision.empty()) json["precision"] = work.precision;
  if (work.bytes != 0) json["bytes"] = work.bytes;
  if (work.items != 0) json["items"] = work.items;
  if (work.percentile != 0) json["percentile"] = work.percentile;
  if (work.cold_cache) json["cold_cache"] = true;
  if (work.on_stream) json["on_stream"] = true;
  if (!work.command.empty()) json["command"] = work.command;
  return json;
}

Json FiguresToJson(const StoredFigures& figures) {
  Json json = {{"test", figures.test},
               {"spread", Rounded(figures.spread, 3)},
               {"processes", figures.processes},
               {"cores", figures.cores}};
  const MetricDescriptor& metric = MetricOf(figures);
  json[figures.metric.empty() ? "seconds" : "amount"] =
      Rounded(metric.Shown(figures.amount), metric.exact ? 15 : 4);
  if (!figures.metric.empty()) json["metric"] = figures.metric;
  if (figures.calls > 0) json["calls"] = figures.calls;
  if (!figures.replayed) json["replayed"] = false;
  if (figures.work != DeclaredWork{}) json["work"] = WorkToJson(figures.work);
  if (figures.limit) json["limit"] = *figures.limit;
  if (figures.changes > 0) json["changes"] = figures.changes;
  if (figures.ratio) json["ratio"] = Rounded(*figures.ratio, 4);
  for (const AcceptedChange& change : figures.earlier_changes) {
    json["earlier_changes"].push_back({{"commit", change.commit}, {"ratio", change.ratio}});
  }
  if (figures.unaccepted) json["unaccepted"] = Rounded(*figures.unaccepted, 4);
  if (figures.is_change) json["is_change"] = true;
  if (const auto& base = figures.since_base)
    json["since_base"] = {{"commit", base->commit}, {"ratio", Rounded(base->ratio, 4)}};
  if (figures.kernels > 0) json["kernels"] = figures.kernels;
  if (!figures.inputs.empty()) json["inputs"] = figures.inputs;
  if (figures.error) json["error"] = *figures.error;
  return json;
}

Json EnvironmentToJson(const Environment& environment) {
  Json json = {{"compiler", environment.compiler},
               {"configuration", environment.configuration},
               {"flags", environment.flags},
               {"libraries", Json::object()},
               {"variables", TuningVariables(environment.variables)}};
  if (!environment.instrumentation.empty()) json["instrumentation"] = environment.instrumentation;
  if (!environment.options.empty()) json["options"] = environment.options;
  if (!environment.dependencies.empty()) json["dependencies"] = environment.dependencies;
  if (!environment.packages.empty()) json["packages"] = environment.packages;
  for (const auto& [name, library] : environment.libraries) {
    json["libraries"][name] = {{"file", library.file}, {"hash", library.hash}};
  }
  for (const EnvironmentText& text : kEnvironmentTexts) {
    if (!(environment.*text.member).empty()) json[text.key] = environment.*text.member;
  }
  return json;
}

Json InputsToJson(const InputList& inputs) {
  Json json = Json::object();
  for (const auto& [key, member] : kInputKeys) {
    if (!(inputs.*member).empty()) json[key] = inputs.*member;
  }
  return json;
}

Json RecordingToJson(const Recording& recording) {
  Json json = {{"time", recording.time},
               {"environment", EnvironmentToJson(recording.environment)},
               {"workloads", Json::object()}};
  if (!recording.reason.empty()) json["reason"] = recording.reason;
  if (!recording.removed.empty()) json["removed"] = recording.removed;
  if (!recording.snapshot.empty()) json["snapshot"] = recording.snapshot;
  for (const auto& [key, figures] : recording.workloads) {
    json["workloads"][key] = FiguresToJson(figures);
    const auto inputs = recording.inputs.find(figures.inputs);
    if (inputs != recording.inputs.end())
      json["inputs"][inputs->first] = InputsToJson(inputs->second);
  }
  return json;
}

}  // namespace

std::string Describe(const DeclaredWork& work) {
  std::vector<std::string> parts;
  if (work.flops != 0) parts.push_back(fmt::format("{:g} {} FLOP", work.flops, work.precision));
  if (work.bytes != 0) parts.push_back(fmt::format("{:g} bytes", work.bytes));
  if (work.items != 0) parts.push_back(fmt::format("{:g} items", work.items));
  if (work.percentile != 0) parts.push_back(fmt::format("percentile {:g}", work.percentile * 100));
  if (work.cold_cache) parts.emplace_back("a cold cache");
  if (work.on_stream) parts.emplace_back("a stream's time");
  if (!work.command.empty()) parts.push_back(work.command);
  return parts.empty() ? "no declared work" : Printable(Join(parts, ", "));
}

Record ParseRecord(std::string_view text, const fs::path& file) {
  if (text.starts_with("version https://git-lfs")) {
    throw Error("{}: is a Git LFS pointer; run `git lfs pull`", file.string());
  }
  Json json;
  try {
    json = ParseJson(text, file.string());
  } catch (const Error& error) {
    throw Error("{}. {}", error.what(), kRepairAdvice);
  }
  const JsonField top(json, {.name = file, .advice = std::string(kRepairAdvice)});
  const int format = top["format"].Count();
  top["format"].RefuseFormatAbove(kRecordFormat);
  top["format"].Require(format > 0, "1 or more");
  top.RequireObject({"commit", "fingerprint", "format", "recordings", "source_hash", "suite"});
  Record record{.suite = top["suite"].Text(IsStoreName, "a file name"),
                .commit = top["commit"].Text(IsCommitId, "a full commit id in lower case"),
                .source_hash = top["source_hash"].Text(IsHashText, "hex digits"),
                .fingerprint = FingerprintFrom(top["fingerprint"])};
  RequireAgreementWithPath(top, file);
  std::set<std::string> keys;
  for (const JsonField& field : top["recordings"].Elements()) {
    record.recordings.push_back(RecordingFrom(field, keys));
  }
  return record;
}

Record ReadRecord(const fs::path& file) {
  return ParseRecord(ReadFile(file, kMaxRecordBytes), file);
}

std::string FormatRecord(const Record& record) {
  const Fingerprint& fingerprint = record.fingerprint;
  Json json = {{"format", kRecordFormat},
               {"suite", record.suite},
               {"commit", record.commit},
               {"source_hash", record.source_hash},
               {"fingerprint",
                {{"id", fingerprint.id},
                 {"cpu", fingerprint.cpu},
                 {"usable_cores", fingerprint.usable_cores},
                 {"caches", fingerprint.caches},
                 {"memory_gib", fingerprint.memory_gib}}},
               {"recordings", Json::array()}};
  if (!fingerprint.gpu.empty()) json["fingerprint"]["gpu"] = fingerprint.gpu;
  for (const Recording& recording : record.recordings) {
    json["recordings"].push_back(RecordingToJson(recording));
  }
  return FormatJson(json);
}

}  // namespace peakgate

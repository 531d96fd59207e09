#include "core/results/result_json.h"

#include <cmath>

#include "core/system/error.h"

namespace peakgate {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ResultSweep::Point, size, per_second, baseline_per_second, level)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ResultSweep, name, unit, points)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CallTree::Frame, depth, name, is_python, self, baseline_self,
                                   has_changed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CallTree, metric, per, frames)

namespace {

void RequireWellFormed(const CallTree& tree) {
  constexpr double kMostAmount = 1e30;  // so that their sums are finite
  if (tree.frames.size() > CallTree::kMostFrames)
    throw Error("its call_tree has more than {} frames", CallTree::kMostFrames);
  if (MetricNamed(tree.metric) == nullptr) throw Error("its call_tree has an unknown metric");
  for (std::size_t i = 0; i < tree.frames.size(); ++i) {
    const CallTree::Frame& frame = tree.frames[i];
    const bool has_place =
        i == 0 ? frame.depth == 0 : frame.depth > 0 && frame.depth <= tree.frames[i - 1].depth + 1;
    if (!has_place || frame.depth > CallTree::kMostDepth)
      throw Error("frame {} of its call_tree cannot have the depth {}", i, frame.depth);
    for (const double amount : {frame.self, frame.baseline_self}) {
      if (amount < 0 || amount > kMostAmount)
        throw Error("frame {} of its call_tree cannot have the amount {}", i, amount);
    }
  }
}

}  // namespace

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
               {"compute_roof", result.compute_roof},
               {"bandwidth_roof", result.bandwidth_roof},
               {"summary", result.summary},
               {"brief", result.brief},
               {"details", Json::array()},
               {"figures", Json::object()},
               {"findings", Json::array()},
               {"new", result.is_new},
               {"drift", result.drift},
               {"metric", result.metric},
               {"fault", result.is_fault},
               {"not_replayed", result.why_not_replayed},
               {"loosened", result.loosened},
               {"notices", result.notices},
               {"build", result.build},
               {"stale", result.is_stale},
               {"inputs", result.inputs}};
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
  for (const auto& [name, value] : ByName(result.figures)) {
    if (std::isfinite(value)) json["figures"][name] = value;
  }
  if (!result.pair_ratios.empty()) json["pair_ratios"] = result.pair_ratios;
  if (!result.sweep.points.empty()) json["sweep"] = result.sweep;
  if (!result.call_tree.frames.empty()) json["call_tree"] = result.call_tree;
  if (!result.same_cause_as.empty()) json["same_cause_as"] = result.same_cause_as;
  if (const auto& baseline = result.baseline) {
    json["baseline"] = {{"commit", baseline->commit},
                        {"method", baseline->method},
                        {"accepted", baseline->accepted},
                        {"reason", baseline->reason}};
    if (baseline->distance) json["baseline"]["distance"] = *baseline->distance;
    if (!baseline->recorded.empty()) json["baseline"]["recorded"] = baseline->recorded;
    if (!baseline->before.empty()) json["baseline"]["before"] = baseline->before;
  }
  if (const ResultOrigin& origin = result.origin; origin != ResultOrigin{}) {
    json["origin"] = {{"commit", origin.commit},
                      {"modified", origin.modified},
                      {"machine", origin.machine},
                      {"gpus", origin.gpus},
                      {"time", origin.time}};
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
  if (!verdict) throw Error("{} is not a verdict", json.at("verdict").dump());
  result.verdict = *verdict;
  json.at("file").get_to(result.file);
  json.at("line").get_to(result.line);
  json.at("fingerprint").get_to(result.fingerprint);
  result.compute_roof = json.value("compute_roof", "");
  result.bandwidth_roof = json.value("bandwidth_roof", "");
  json.at("summary").get_to(result.summary);
  json.at("brief").get_to(result.brief);
  result.figures = FiguresNamed(json.at("figures").get<std::map<std::string, double>>());
  json.at("new").get_to(result.is_new);
  json.at("drift").get_to(result.drift);
  result.metric = json.value("metric", "");
  result.is_fault = json.value("fault", false);
  result.why_not_replayed = json.value("not_replayed", "");
  result.loosened = json.value("loosened", result.loosened);
  result.notices = json.value("notices", result.notices);
  result.pair_ratios = json.value("pair_ratios", result.pair_ratios);
  result.same_cause_as = json.value("same_cause_as", "");
  result.sweep = json.value("sweep", result.sweep);
  result.call_tree = json.value("call_tree", result.call_tree);
  RequireWellFormed(result.call_tree);
  result.is_stale = json.value("stale", false);
  result.build = json.value("build", "");
  result.inputs = json.value("inputs", result.inputs);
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
    baseline.recorded = from.value("recorded", "");
    baseline.before = from.value("before", "");
    if (from.contains("distance")) baseline.distance = from.at("distance").get<int>();
  }
  if (json.contains("origin")) {
    const Json& from = json.at("origin");
    result.origin = {.commit = from.value("commit", ""),
                     .modified = from.value("modified", false),
                     .machine = from.value("machine", ""),
                     .gpus = from.value("gpus", result.origin.gpus),
                     .time = from.value("time", "")};
  }
  return result;
}

}  // namespace peakgate

#include "commands/fleet/gathering.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "commands/fleet/fleet.h"
#include "commands/fleet/peers.h"
#include "core/system/text.h"

namespace peakgate::fleet {
namespace {

// The figures that tell speed, the best first, with their units. A share would not do: a slow CPU
// lowers its own measured peak.
std::array<std::pair<Figure, const char*>, 4> SpeedFiguresOf(const Figures& figures) {
  return {{{figures.flops.per_second, "FLOP"},
           {figures.bytes.per_second, "B"},
           {figures.items_per_second, "item"},
           {figures.seconds(), nullptr}}};
}

// One assertion's figure, on the nodes of a group that have it.
struct Series {
  const Result* example = nullptr;
  const char* unit = nullptr;  // none for a time
  std::vector<std::size_t> nodes;
  std::vector<double> speeds;

  std::string Subject() const { return KeyOf(example->test, example->workload); }
  std::string Format(double speed) const {
    return unit == nullptr ? FormatSeconds(1 / speed) + " a call" : FormatRate(speed, unit);
  }
};

struct Peers {
  Group group;
  std::vector<std::size_t> nodes;
  std::map<std::string, Series> series;
  std::optional<std::size_t> reference;
};

void AddSpeeds(const Node& node, std::size_t index, Peers& peers) {
  std::map<std::string, int> uses;
  for (const Result& result : node.results) {
    std::string key = result.suite + '\n' + result.test + '\n' + result.workload + '\n';
    key += result.assertion;
    key += std::to_string(++uses[key]);
    for (const auto& [figure, unit] : SpeedFiguresOf(result.figures)) {
      if (!figure || !std::isnormal(*figure) || *figure < 0) continue;
      Series& series = peers.series[key + (unit == nullptr ? "" : unit)];
      series.example = &result;
      series.unit = unit;
      series.nodes.push_back(index);
      series.speeds.push_back(unit == nullptr ? 1 / *figure : *figure);
      break;
    }
  }
}

Group GroupOf(const Platform& platform, const std::string& commit) {
  Group group{
      .name = platform.fingerprint_id, .fingerprint = platform.fingerprint_id, .commit = commit};
  const auto& hardware = platform.hardware;
  if (hardware.contains("gpu") && hardware.at("gpu") != "none") {
    group.gpu = hardware.at("gpu");
    if (hardware.contains("gpu_units")) group.gpu += ", " + hardware.at("gpu_units") + " units";
    group.name += " with " + group.gpu;
  }
  return group;
}

void AddFinding(const ResultFinding& finding, NodeVerdict& verdict) {
  if (std::none_of(verdict.findings.begin(), verdict.findings.end(),
                   [&](const ResultFinding& known) { return known.id == finding.id; })) {
    verdict.findings.push_back(finding);
  }
}

std::string WhyNotJudged(const Node& node, const Result* like) {
  for (const Result& result : node.results) {
    if (IsJudged(result.verdict) && result.assertion != kWholeTest) continue;
    if (like == nullptr || (result.suite == like->suite && result.test == like->test)) {
      return result.summary;
    }
  }
  return "there is no result";
}

NodeVerdict JudgeAgainstSpec(const Node& node) {
  NodeVerdict verdict{.job = node.job};
  bool judged = false;
  for (const Result& result : node.results) {
    judged |= IsJudged(result.verdict);
    if (result.verdict == Verdict::kInconclusive) {
      verdict.notes.push_back("inconclusive: " + result.summary);
    }
    if (result.verdict != Verdict::kFail) continue;
    if (node.advisory_suites.contains(result.suite)) {
      verdict.notes.push_back("advisory: " + result.summary);
    } else {
      verdict.shortfalls.push_back(
          {true, result.suite, KeyOf(result.test, result.workload), result.summary});
    }
    for (const ResultFinding& finding : result.findings) AddFinding(finding, verdict);
  }
  for (const ResultFinding& finding : node.findings) AddFinding(finding, verdict);
  if (!judged && node.job.ending == Ending::kMeasured) {
    verdict.job.ending = Ending::kIncomplete;
    verdict.job.reason = "nothing was judged: " + WhyNotJudged(node, nullptr);
  }
  return verdict;
}

class Surveyor {
 public:
  Surveyor(const std::vector<Node>& nodes, double tolerance)
      : nodes_(nodes), tolerance_(tolerance), distances_(nodes.size()) {}

  Survey Run() {
    for (const Node& node : nodes_) survey_.nodes.push_back(JudgeAgainstSpec(node));
    FormGroups();
    for (Peers& peers : groups_) {
      for (const auto& [key, series] : peers.series) {
        if (series.nodes.size() > 1) JudgeAgainstPeers(series);
        FindGaps(peers, series);
      }
      ChooseReference(peers);
      survey_.groups.push_back(peers.group);
    }
    for (const Peers& peers : groups_) {
      for (const std::size_t node : peers.nodes) Explain(node, peers);
    }
    return std::move(survey_);
  }

 private:
  void FormGroups() {
    std::set<std::string> commits;
    for (const Node& node : nodes_) {
      if (node.job.ending == Ending::kMeasured) commits.insert(node.commit);
    }
    std::map<std::string, Peers> by_name;
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      const Node& node = nodes_[i];
      if (!node.platform) continue;
      // A run that did not end has not told its commit.
      Group group = GroupOf(*node.platform, commits.size() == 1 ? *commits.begin() : node.commit);
      if (commits.size() > 1 && !group.commit.empty()) {
        group.name += fmt::format(" at {:.10}", group.commit);
      }
      Peers& peers = by_name.try_emplace(group.name, Peers{.group = group}).first->second;
      peers.nodes.push_back(i);
      peers.group.nodes.push_back(node.job.node);
      survey_.nodes[i].group = group.name;
      AddSpeeds(node, i, peers);
    }
    for (auto& [name, peers] : by_name) {
      for (const auto& [key, series] : peers.series) comparisons_ += series.nodes.size();
      groups_.push_back(std::move(peers));
    }
    std::sort(groups_.begin(), groups_.end(), [](const Peers& a, const Peers& b) {
      if (a.nodes.size() != b.nodes.size()) return a.nodes.size() > b.nodes.size();
      return a.group.name < b.group.name;
    });
  }

  void JudgeAgainstPeers(const Series& series) {
    const PeerRange range = RangeOf(series.speeds, comparisons_, tolerance_);
    for (std::size_t i = 0; i < series.nodes.size(); ++i) {
      const double speed = series.speeds[i];
      const double share = speed / range.typical;
      distances_[series.nodes[i]] += std::abs(std::log(share));
      if (speed >= range.lowest && speed <= range.highest) continue;
      NodeVerdict& verdict = survey_.nodes[series.nodes[i]];
      const std::string against = fmt::format(
          "{} against {}, {}", series.Format(speed), series.Format(range.typical),
          series.nodes.size() == 2 ? "on the only other node"
                                   : fmt::format("the median of {} nodes", series.nodes.size()));
      if (speed > range.highest) {
        verdict.notes.push_back(
            fmt::format("{} is {:.2f} times as fast as on its peers, which may all be slow: {}.",
                        series.Subject(), share, against));
        continue;
      }
      verdict.shortfalls.push_back(
          {false, series.example->suite, series.Subject(),
           fmt::format("{} has {} of its peers' speed; {} is required: {}.", series.Subject(),
                       FormatShare(share), FormatShare(range.lowest / range.typical), against),
           share});
    }
  }

  // A node that skips what most of its peers measure must not pass for that.
  void FindGaps(const Peers& peers, const Series& series) {
    if (series.nodes.size() == peers.nodes.size() || 2 * series.nodes.size() < peers.nodes.size()) {
      return;
    }
    for (const std::size_t node : peers.nodes) {
      Job& job = survey_.nodes[node].job;
      if (job.ending != Ending::kMeasured ||
          std::binary_search(series.nodes.begin(), series.nodes.end(), node)) {
        continue;
      }
      job.ending = Ending::kIncomplete;
      job.reason = fmt::format("its peers measured {}, and it did not: {}", series.Subject(),
                               WhyNotJudged(nodes_[node], series.example));
    }
  }

  // The sound node that lies nearest to the medians.
  void ChooseReference(Peers& peers) const {
    for (const std::size_t node : peers.nodes) {
      const NodeVerdict& verdict = survey_.nodes[node];
      if (verdict.job.ending != Ending::kMeasured || !verdict.shortfalls.empty()) continue;
      if (!peers.reference || distances_[node] < distances_[*peers.reference]) {
        peers.reference = node;
      }
    }
  }

  std::vector<PlatformDifference> Compare(std::size_t node, std::size_t other) const {
    const std::optional<Platform>& a = nodes_[node].platform;
    const std::optional<Platform>& b = nodes_[other].platform;
    return a && b ? ComparePlatforms(*a, *b) : std::vector<PlatformDifference>();
  }

  // A node that lost a memory module or a GPU has another fingerprint, and so no peers.
  std::optional<std::size_t> NearestOfOtherGroups(std::size_t node) const {
    constexpr std::size_t kLargestGroups = 16;
    std::optional<std::size_t> nearest;
    std::size_t fewest = 0;
    for (std::size_t i = 0; i < std::min(groups_.size(), kLargestGroups); ++i) {
      const std::optional<std::size_t> other = groups_[i].reference;
      if (!other || other == node) continue;
      const std::size_t count = Compare(node, *other).size();
      if (nearest && count >= fewest) continue;
      nearest = other;
      fewest = count;
    }
    return nearest;
  }

  void Explain(std::size_t node, const Peers& peers) {
    NodeVerdict& verdict = survey_.nodes[node];
    if (peers.nodes.size() == 1 && verdict.job.ending == Ending::kMeasured) {
      verdict.notes.emplace_back("It has no peers, so it is judged against spec alone.");
    }
    if (verdict.shortfalls.empty() && verdict.notes.empty() &&
        verdict.job.ending != Ending::kIncomplete) {
      return;
    }
    const std::optional<std::size_t> other =
        peers.reference && peers.nodes.size() > 1 ? peers.reference : NearestOfOtherGroups(node);
    if (!other || other == node) return;
    verdict.reference = nodes_[*other].job.node;
    verdict.differences = Compare(node, *other);
  }

  const std::vector<Node>& nodes_;
  double tolerance_;
  std::vector<double> distances_;  // of each node from its group's medians
  std::vector<Peers> groups_;
  std::size_t comparisons_ = 0;
  Survey survey_;
};

}  // namespace

Survey SurveyNodes(const std::vector<Node>& nodes, double tolerance) {
  return Surveyor(nodes, tolerance).Run();
}

int ExitStatusOf(const Survey& survey) {
  int status = kExitFine;
  for (const NodeVerdict& node : survey.nodes) {
    if (!node.shortfalls.empty()) return kExitFailure;
    if (node.job.ending != Ending::kMeasured) status = kExitIncomplete;
  }
  return status;
}

}  // namespace peakgate::fleet

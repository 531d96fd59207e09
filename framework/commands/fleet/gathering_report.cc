#include "commands/fleet/gathering_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/system/json.h"
#include "core/system/text.h"
#include "reports/table.h"

namespace peakgate::fleet {
namespace {

using Verdicts = std::vector<const NodeVerdict*>;

std::string NamesOf(const Verdicts& verdicts) {
  std::vector<std::string> names;
  for (const NodeVerdict* verdict : verdicts) names.push_back(verdict->job.node);
  return Printable(HostList(std::move(names)));
}

// In the order in which each key first appears.
template <typename Key>
std::vector<Verdicts> Fold(const Verdicts& verdicts, const Key& key_of) {
  std::map<std::string, std::size_t> places;
  std::vector<Verdicts> folded;
  for (const NodeVerdict* verdict : verdicts) {
    const auto [place, is_new] = places.emplace(key_of(*verdict), folded.size());
    if (is_new) folded.emplace_back();
    folded[place->second].push_back(verdict);
  }
  return folded;
}

// All that an entry shows, but for the figures.
std::string KindOfFault(const NodeVerdict& verdict) {
  std::string key = verdict.group;
  for (const Shortfall& one : verdict.shortfalls) {
    key += fmt::format("\n{} {} {}", one.of_spec, one.suite, one.subject);
  }
  for (std::string note : verdict.notes) {
    std::erase_if(note, [](char c) { return c == '.' || (c >= '0' && c <= '9'); });
    key += '\n' + note;
  }
  for (const ResultFinding& finding : verdict.findings) key += '\n' + finding.id;
  for (const PlatformDifference& one : verdict.differences) key += '\n' + one.what + one.a;
  return key;
}

double WorstShare(const NodeVerdict* verdict) {
  double worst = 1;
  for (const Shortfall& one : verdict->shortfalls) {
    if (!one.of_spec) worst = std::min(worst, one.share_of_peers);
  }
  return worst;
}

std::string EntryOf(const Verdicts& alike) {
  const NodeVerdict& shown = **std::min_element(
      alike.begin(), alike.end(), [](auto* a, auto* b) { return WorstShare(a) < WorstShare(b); });
  Result entry{.summary = NamesOf(alike)};
  if (!shown.group.empty()) entry.summary += fmt::format("  ({})", shown.group);
  if (alike.size() > 1) entry.summary += fmt::format("; the figures are {}'s", shown.job.node);
  for (const Shortfall& one : shown.shortfalls) entry.Add(one.of_spec ? "spec" : "peers", one.text);
  for (const std::string& note : shown.notes) entry.Add("note", note);
  for (const ResultFinding& finding : shown.findings) {
    if (!finding.serious && shown.shortfalls.empty()) continue;
    for (const Detail& detail : DetailsOf(finding)) entry.details.push_back(detail);
  }
  for (const PlatformDifference& one : shown.differences) {
    entry.Add("differs",
              fmt::format("{}: {} here, {} on {}", one.what, one.a, one.b, shown.reference));
  }
  if (!shown.shortfalls.empty() && shown.differences.empty()) {
    entry.Add("differs", shown.reference.empty()
                             ? "unknown: there is no sound node to compare it with"
                             : "in nothing that is recorded from " + shown.reference);
  }
  return MessageOf(entry) + "\n";
}

void AddEntries(const char* title, const Verdicts& verdicts, std::vector<std::string>& blocks) {
  constexpr std::size_t kMaxEntries = 30;
  if (verdicts.empty()) return;
  blocks.push_back(fmt::format("{}:\n", title));
  const std::vector<Verdicts> folded = Fold(verdicts, KindOfFault);
  Verdicts rest;
  for (std::size_t i = 0; i < folded.size(); ++i) {
    if (i < kMaxEntries) {
      blocks.push_back(EntryOf(folded[i]));
    } else {
      rest.insert(rest.end(), folded[i].begin(), folded[i].end());
    }
  }
  if (!rest.empty()) blocks.push_back(fmt::format("Also {}; --json has all.\n", NamesOf(rest)));
}

std::string EndingsAsText(const Verdicts& verdicts) {
  const auto ending = [](const NodeVerdict& one) {
    return NameOf(one.job.ending) + one.job.reason;
  };
  std::string text = "Without a complete result:\n";
  for (const Verdicts& alike : Fold(verdicts, ending)) {
    const Job& job = alike.front()->job;
    text +=
        fmt::format("  {}  {}: {}\n", NamesOf(alike), NameOf(job.ending), Printable(job.reason));
  }
  return text;
}

std::string GroupsAsText(const Survey& survey) {
  std::vector<Row> rows;
  rows.reserve(survey.groups.size());
  for (const Group& group : survey.groups) {
    rows.push_back(
        {"", group.name, FormatCount(std::ssize(group.nodes), "node"), HostList(group.nodes)});
  }
  return "Groups:\n" + FormatTable(rows);
}

Json NodeAsJson(const NodeVerdict& verdict) {
  const Job& job = verdict.job;
  const char* rest = job.ending == Ending::kMeasured ? "fine" : "unknown";
  Json json = {{"node", job.node},
               {"verdict", verdict.shortfalls.empty() ? rest : "short"},
               {"ending", NameOf(job.ending)},
               {"reason", job.reason},
               {"job", job.id},
               {"gpus", job.gpus},
               {"node_gpus", job.node_gpus},
               {"group", verdict.group},
               {"shortfalls", Json::array()},
               {"notes", verdict.notes},
               {"findings", Json::array()},
               {"reference", verdict.reference},
               {"differences", Json::array()}};
  for (const Shortfall& one : verdict.shortfalls) {
    Json entry = {{"of", one.of_spec ? "spec" : "peers"},
                  {"suite", one.suite},
                  {"subject", one.subject},
                  {"text", one.text}};
    if (!one.of_spec) entry["share_of_peers"] = one.share_of_peers;
    json["shortfalls"].push_back(std::move(entry));
  }
  for (const ResultFinding& finding : verdict.findings) {
    json["findings"].push_back({{"id", finding.id},
                                {"severity", finding.serious ? "serious" : "note"},
                                {"evidence", finding.cause},
                                {"fix", finding.fix},
                                {"waiver", finding.waiver}});
  }
  for (const PlatformDifference& one : verdict.differences) {
    json["differences"].push_back({{"what", one.what}, {"node", one.a}, {"reference", one.b}});
  }
  return json;
}

}  // namespace

std::string SurveyAsText(const Survey& survey) {
  Verdicts falling_short;
  Verdicts unmeasured;
  Verdicts noted;
  Verdicts spare_gpus;
  std::size_t fine = 0;
  for (const NodeVerdict& node : survey.nodes) {
    const bool measured = node.job.ending == Ending::kMeasured;
    if (!measured) unmeasured.push_back(&node);
    if (measured && node.job.gpus > 0 && node.job.gpus < node.job.node_gpus) {
      spare_gpus.push_back(&node);
    }
    if (!node.shortfalls.empty()) {
      falling_short.push_back(&node);
      continue;
    }
    if (measured) ++fine;
    if (!node.notes.empty() || !node.differences.empty()) noted.push_back(&node);
  }
  std::vector<std::string> blocks = {fmt::format(
      "{}: {} short{}, {} fine, {} without a complete result.\n",
      FormatCount(std::ssize(survey.nodes), "node"), falling_short.size(),
      falling_short.empty() ? "" : " (" + NamesOf(falling_short) + ")", fine, unmeasured.size())};
  AddEntries("Short of spec or of their peers", falling_short, blocks);
  if (!unmeasured.empty()) blocks.push_back(EndingsAsText(unmeasured));
  AddEntries("Notes", noted, blocks);
  if (!spare_gpus.empty()) {
    blocks.push_back(fmt::format("Not every GPU of {} was tested; --gpus all does that.\n",
                                 NamesOf(spare_gpus)));
  }
  if (!survey.groups.empty()) blocks.push_back(GroupsAsText(survey));
  return Join(blocks, "\n");
}

std::string SurveyAsJson(const Survey& survey) {
  Json json = {{"format", 1}, {"groups", Json::array()}, {"nodes", Json::array()}};
  for (const Group& group : survey.groups) {
    json["groups"].push_back({{"name", group.name},
                              {"fingerprint", group.fingerprint},
                              {"gpu", group.gpu},
                              {"commit", group.commit},
                              {"nodes", group.nodes}});
  }
  for (const NodeVerdict& node : survey.nodes) json["nodes"].push_back(NodeAsJson(node));
  return FormatJson(json);
}

}  // namespace peakgate::fleet

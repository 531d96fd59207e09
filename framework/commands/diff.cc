#include <fmt/format.h>

#include <algorithm>

#include "commands/commands.h"
#include "commands/diff_sides.h"
#include "core/system/error.h"
#include "core/system/json.h"
#include "core/system/text.h"
#include "reports/table.h"

namespace peakgate {
namespace {

constexpr std::size_t kMaxListedCommits = 20;
constexpr std::size_t kMaxListedFiles = 40;

struct DiffOutcome {
  std::vector<std::pair<Platform, Platform>> pairs;
  std::vector<std::string> notes;
  // Where both are commits.
  std::optional<Changes> only_in_a;
  std::optional<Changes> only_in_b;
};

// A store needs no build: the current folder's repository will do.
Project ProjectForDiff(const BuildChoice& build) {
  if (fs::exists(build.build_dir / "peakgate") || build.build_dir != fs::current_path() / "build") {
    return OpenProject(SuitesIn(build.build_dir, build.configuration).front());
  }
  return OpenProject({.source_dir = fs::current_path()});
}

DiffOutcome CompareSides(const BuildChoice& build, const DiffOptions& options) {
  std::optional<Project> project;
  const auto side = [&](const std::string& argument) {
    if (NamesFile(argument)) return SideOfFile(argument);
    if (!project) project = ProjectForDiff(build);
    return SideOfRevision(argument, *project, options.suite);
  };
  const DiffSide a = side(options.a);
  const DiffSide b = side(options.b);
  DiffOutcome outcome{.pairs = PairPlatforms(a, b)};
  if (!project) return outcome;
  const fs::path& store = project->settings.baselines;
  for (const DiffSide* one : {&a, &b}) {
    if (!one->platforms.empty()) continue;
    outcome.notes.push_back(Printable(fmt::format(
        "{} has no record{} in {}, nor has an ancestor, so its environment is not known",
        one->argument, options.suite.empty() ? "" : " of " + options.suite, store.string())));
  }
  if (a.commit.empty() || b.commit.empty()) {
    if (outcome.pairs.empty()) throw Error("{}; run `peakgate record` there", outcome.notes.at(0));
    return outcome;
  }
  outcome.only_in_a =
      project->repository->ChangesSince(b.commit, a.commit, store, kMaxListedCommits);
  outcome.only_in_b =
      project->repository->ChangesSince(a.commit, b.commit, store, kMaxListedCommits);
  return outcome;
}

std::string PlatformsAsText(const Platform& a, const Platform& b) {
  const std::string head = fmt::format("A  {}\nB  {}\n\n", a.title, b.title);
  std::vector<Row> rows;
  std::vector<Row> lesser;
  for (const PlatformDifference& difference : ComparePlatforms(a, b)) {
    std::vector<Row>& table = difference.matters ? rows : lesser;
    table.push_back({difference.what, "A", difference.a});
    table.push_back({"", "B", difference.b});
  }
  if (rows.empty() && lesser.empty()) return head + "Hardware and environment do not differ.\n";
  if (lesser.empty()) return head + FormatTable(rows);
  return fmt::format("{}{}{}Less likely to matter:\n{}", head, FormatTable(rows),
                     rows.empty() ? "" : "\n", FormatTable(lesser));
}

std::string ListAsText(const std::string& head, std::vector<std::string> lines, std::size_t count,
                       std::size_t limit) {
  lines.resize(std::min(lines.size(), limit));
  if (count > lines.size()) lines.push_back(fmt::format("and {} more", count - lines.size()));
  std::string text = head + ":\n";
  for (const std::string& line : lines) text += fmt::format("  {}\n", Printable(line));
  return text;
}

std::string CommitsAsText(const Changes& changes, const char* side) {
  std::vector<std::string> lines;
  lines.reserve(changes.commits.size());
  for (const CommitTitle& commit : changes.commits) {
    lines.push_back(fmt::format("{} {}", ShortCommit(commit.id), commit.subject));
  }
  return ListAsText(
      fmt::format("{} only in {}", FormatCount(static_cast<int>(changes.commit_count), "commit"),
                  side),
      lines, changes.commit_count, kMaxListedCommits);
}

std::string DiffAsText(const DiffOutcome& outcome) {
  std::vector<std::string> blocks;
  blocks.reserve(outcome.pairs.size() + outcome.notes.size());
  for (const auto& [a, b] : outcome.pairs) blocks.push_back(PlatformsAsText(a, b));
  for (const std::string& note : outcome.notes) blocks.push_back(note + ".\n");
  if (outcome.only_in_a && outcome.only_in_b) {
    if (outcome.only_in_a->commit_count > 0)
      blocks.push_back(CommitsAsText(*outcome.only_in_a, "A"));
    if (outcome.only_in_b->commit_count > 0)
      blocks.push_back(CommitsAsText(*outcome.only_in_b, "B"));
    const std::vector<std::string>& files = outcome.only_in_b->files;
    blocks.push_back(files.empty() ? "The sources do not differ.\n"
                                   : ListAsText(FormatCount(std::ssize(files), "changed file"),
                                                files, files.size(), kMaxListedFiles));
  }
  return Join(blocks, "\n");
}

Json CommitsAsJson(const Changes& changes) {
  Json newest = Json::array();
  for (const CommitTitle& commit : changes.commits) {
    newest.push_back({{"id", commit.id}, {"subject", commit.subject}});
  }
  return {{"count", changes.commit_count}, {"newest", newest}};
}

std::string DiffAsJson(const DiffOutcome& outcome) {
  Json json = {{"format", 1}, {"comparisons", Json::array()}, {"notes", outcome.notes}};
  for (const auto& [a, b] : outcome.pairs) {
    Json differences = Json::array();
    for (const PlatformDifference& one : ComparePlatforms(a, b)) {
      differences.push_back({{"what", one.what}, {"a", one.a}, {"b", one.b}});
    }
    json["comparisons"].push_back({{"a", a.title}, {"b", b.title}, {"differences", differences}});
  }
  if (outcome.only_in_a && outcome.only_in_b) {
    json["commits_only_in_a"] = CommitsAsJson(*outcome.only_in_a);
    json["commits_only_in_b"] = CommitsAsJson(*outcome.only_in_b);
    json["changed_files"] = outcome.only_in_b->files;
  }
  return FormatJson(json);
}

}  // namespace

int RunDiff(const BuildChoice& build, const DiffOptions& options) {
  fmt::print("{}", (options.as_json ? DiffAsJson : DiffAsText)(CompareSides(build, options)));
  return kExitFine;
}

}  // namespace peakgate

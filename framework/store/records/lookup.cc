#include "store/records/lookup.h"

#include <algorithm>
#include <unordered_set>

#include "core/system/error.h"
#include "core/system/text.h"
#include "store/records/accepted_changes.h"
#include "store/records/catalog.h"
#include "store/records/choice.h"
#include "store/records/history.h"
#include "store/records/other_branches.h"

namespace peakgate {
namespace {

constexpr std::string_view kFetchAdvice = "run `git fetch --unshallow`, or clone with more depth";
// Past this many commits, or commits that add records, a survey is the faster way.
constexpr std::size_t kNearCommits = 300;
constexpr std::size_t kNearRecords = 6;

// One walk from HEAD, for one key or for all. Near HEAD it looks at each commit in turn, which
// needs neither the whole history nor the whole store. Further out it surveys both, through their
// indexes, and then looks only where there is something to find.
class BaselineSearch {
 public:
  BaselineSearch(const Repository& repository, const BaselineQuery& query, const std::string& head,
                 const std::optional<std::string>& key)
      : repository_(repository),
        query_(query),
        head_(head),
        catalog_(query.store, query.suite, query.cache),
        history_(repository, head, query.store, query.cache),
        choice_(key ? std::set{*key} : AllKeys(), query.fingerprint_id) {}

  // With a base, the empty key has the baseline of what no record holds.
  std::map<std::string, Baseline> Run() {
    if (query_.base) {
      WalkToBase(*query_.base);
    } else if (!catalog_.empty()) {
      WalkToRoot();
      if (history_.shallow()) LookBeyondTheCut();
    }
    choice_.Finish();
    OtherBranches others(repository_, head_, catalog_, history_);
    std::map<std::string, Baseline> baselines;
    for (const auto& [key, nearest] : choice_.chosen()) {
      if (std::optional<Baseline> joined = BaselineOfTwoBranches(others, nearest, key)) {
        baselines[key] = std::move(*joined);
        continue;
      }
      const Placement placement = nearest.commit == base_ ? nearest : others.Latest(nearest, key);
      // What the base revision's branch accepted, the base itself shows best.
      const bool is_of_base = base_ != nullptr && placement.record != nearest.record &&
                              !after_base_.contains(placement.commit->id);
      if (is_of_base) continue;
      Baseline baseline =
          BaselineAt(placement, key, catalog_.RecordHolding(*placement.record, key));
      if (history_.shallow() && base_ == nullptr)
        baseline.unjoined = others.SlowdownUnknownTo(placement, key);
      if (query_.with_removed || !baseline.record->figures.is_removed) {
        baselines[key] = std::move(baseline);
      }
    }
    history_.SaveIndex();
    if (base_ == nullptr) return baselines;
    baselines[""] = {.commit = base_->id, .distance = base_->distance};
    for (auto& [key, baseline] : baselines) baseline.base = base_->id;
    return baselines;
  }

  std::string WhyNone(const std::string& key) {
    const std::vector<const Catalog::Entry*>& records = Records();
    if (records.empty()) {
      return fmt::format("{} has no record of {}", query_.store.string(), query_.suite);
    }
    if (std::all_of(records.begin(), records.end(),
                    [&](const Catalog::Entry* record) { return record->TimeOf(key) == nullptr; })) {
      return "no record holds this workload";
    }
    if (choice_.chosen().contains(key)) return "its removal has been recorded";
    if (!history_.shallow()) return "it is recorded only at commits that are not ancestors of HEAD";
    return fmt::format("it is recorded only at commits that this shallow clone lacks ({})",
                       kFetchAdvice);
  }

 private:
  const std::vector<const Catalog::Entry*>& Records() {
    if (!records_) records_ = catalog_.All();
    return *records_;
  }

  std::set<std::string> AllKeys() {
    Records();
    return catalog_.KnownKeys();
  }

  // Finds the records that can belong only to a commit that added them. False when no record is
  // worth the walk.
  bool Survey() {
    std::vector<const Catalog::Entry*> wanted = Records();
    std::erase_if(wanted, [&](const Catalog::Entry* record) { return !choice_.Wants(*record); });
    if (wanted.empty()) return false;
    history_.Complete();
    std::erase_if(wanted, [&](const Catalog::Entry* record) {
      return history_.IsAncestor(record->folder.commit);
    });
    orphans_ = std::move(wanted);
    return true;
  }

  bool IsCommitted(const Catalog::Entry& record) {
    return history_.IsCommitted(catalog_.NameOf(record));
  }

  // To learn what a commit added costs far more than to walk past it.
  bool MayStandIn() {
    if (!orphans_) return !catalog_.empty();
    for (; !orphans_->empty(); orphans_->pop_back()) {
      const Catalog::Entry* last = orphans_->back();
      if (choice_.Wants(*last) && (last == committed_orphan_ || IsCommitted(*last))) {
        committed_orphan_ = last;
        return true;
      }
    }
    return false;
  }

  void AddPlacements(History::Commit& commit, std::vector<Placement>& placements) {
    for (const Catalog::Entry* record : catalog_.Of(commit.id)) {
      placements.push_back({record, &commit});
    }
    if (!MayStandIn()) return;
    for (const std::string& name : history_.AddedRecords(commit)) {
      const Catalog::Entry* record = catalog_.Named(name);
      if (record == nullptr || !choice_.Wants(*record)) continue;
      history_.Level(commit.distance + 1);  // most records are of the parent, which settles it
      if (!history_.IsAncestor(record->folder.commit) && IsCommitted(*record)) {
        placements.push_back({record, &commit});
      }
    }
  }

  void WalkToRoot() {
    std::size_t commits = 0;
    std::size_t records = 0;
    for (int distance = 0; !history_.Level(distance).empty(); ++distance) {
      if (!orphans_ && (commits > kNearCommits || records > kNearRecords) && !Survey()) return;
      std::vector<Placement> placements;
      for (History::Commit* commit : history_.Level(distance)) {
        AddPlacements(*commit, placements);
        ++commits;
        if (commit->added && !commit->added->empty()) ++records;
      }
      choice_.Offer(placements);
      if (choice_.open().empty() && !choice_.chosen().empty()) return;
    }
  }

  std::string MergeBaseWith(const std::string& revision) const {
    const std::string_view advice =
        history_.shallow() ? kFetchAdvice : "check the name, or fetch it";
    const std::optional<std::string> commit = repository_.Resolve(revision);
    if (!commit) {
      throw Error("the base \"{}\" (PEAKGATE_BASE) names no commit in {}; {}{}",
                  Printable(revision), repository_.Root().string(),
                  history_.shallow() ? "fetch it, and " : "", advice);
    }
    const std::optional<std::string> merge_base = repository_.MergeBase(*commit, head_);
    if (!merge_base) {
      throw Error("the base \"{}\" (PEAKGATE_BASE) has no commit in common with HEAD; {}",
                  Printable(revision), advice);
    }
    return *merge_base;
  }

  // Every commit after the merge base outranks it, however far from HEAD.
  void WalkToBase(const std::string& revision) {
    const std::string merge_base = MergeBaseWith(revision);
    const std::vector<std::string> after = repository_.CommitsAfter(merge_base, head_);
    after_base_.insert(after.begin(), after.end());
    std::unordered_set<std::string> unseen = after_base_;
    if (unseen.size() > kNearCommits && !Survey()) {
      orphans_.emplace();
      history_.Complete();
    }
    for (int distance = 0; base_ == nullptr || !unseen.empty(); ++distance) {
      if (history_.Level(distance).empty()) {
        throw Error("{}: the history does not lead to the merge base {:.12}; remove any grafts",
                    repository_.Root().string(), merge_base);
      }
      std::vector<Placement> placements;
      for (History::Commit* commit : history_.Level(distance)) {
        if (commit->id == merge_base) base_ = commit;
        if (unseen.erase(commit->id) == 0) continue;
        commits_after_base_.push_back(commit);
        AddPlacements(*commit, placements);
      }
      choice_.Offer(placements);
    }
    std::vector<Placement> placements;
    AddPlacements(*base_, placements);
    choice_.Offer(placements);
  }

  // Without the history, the time of recording is the only order there is.
  void LookBeyondTheCut() {
    if (choice_.open().empty() && !choice_.chosen().empty()) return;
    history_.Complete();
    std::vector<std::pair<const Catalog::Part*, const Catalog::Entry*>> recordings;
    for (const Catalog::Entry* record : Records()) {
      if (!choice_.Wants(*record) || history_.IsAncestor(record->folder.commit)) continue;
      if (!record->damage.empty() && IsCommitted(*record)) choice_.Offer({{record}});
      for (const Catalog::Part& part : record->parts) recordings.emplace_back(&part, record);
    }
    std::sort(recordings.begin(), recordings.end(), [](const auto& a, const auto& b) {
      return std::tie(a.first->summary.time, a.second->folder.commit) >
             std::tie(b.first->summary.time, b.second->folder.commit);
    });
    for (const auto& [part, record] : recordings) {
      if (!choice_.Wants(*part->keys) || !IsCommitted(*record)) continue;
      std::vector<Placement> placements;
      for (const Catalog::Entry* sibling : catalog_.Of(record->folder.commit)) {
        if (IsCommitted(*sibling)) placements.push_back({sibling});
      }
      choice_.Offer(placements, part->keys);
    }
  }

  bool IsRecordedAfterBase(const AcceptedChange& change) {
    const auto is_of_change = [&](const std::string& name) {
      const Catalog::Entry* record = catalog_.Named(name);
      return record != nullptr && record->folder.commit == change.commit;
    };
    return std::ranges::any_of(commits_after_base_, [&](History::Commit* commit) {
      return std::ranges::any_of(history_.AddedRecords(*commit), is_of_change);
    });
  }

  std::optional<double> AcceptedRatio(const StoredFigures& figures) {
    if (figures.since_base)
      return RatioOfStack(figures,
                          [&](const AcceptedChange& one) { return IsRecordedAfterBase(one); });
    std::optional<double> ratio = figures.ratio;
    for (const AcceptedChange& change : figures.earlier_changes) {
      if (ratio && after_base_.contains(change.commit)) *ratio *= change.ratio;
    }
    return ratio;
  }

  const std::string& SourceHashOf(const std::string& commit) {
    std::string& hash = source_hashes_[commit];
    if (hash.empty()) hash = repository_.SourceHash(commit, query_.store);
    return hash;
  }

  Baseline BaselineAt(const Placement& placement, const std::string& key, const Record& record);
  std::optional<Baseline> BaselineOfTwoBranches(OtherBranches& others, const Placement& nearest,
                                                const std::string& key);

  const Repository& repository_;
  const BaselineQuery& query_;
  std::string head_;
  Catalog catalog_;
  std::optional<std::vector<const Catalog::Entry*>> records_;
  History history_;
  Choice choice_;
  std::optional<std::vector<const Catalog::Entry*>> orphans_;  // unknown before the survey
  const Catalog::Entry* committed_orphan_ = nullptr;
  History::Commit* base_ = nullptr;
  std::unordered_set<std::string> after_base_;
  std::vector<History::Commit*> commits_after_base_;
  std::map<std::string, std::string> source_hashes_;
};

RecordedBaseline RecordedWorkload(const Record& record, const fs::path& file,
                                  const std::string& key) {
  for (const Recording& recording : record.recordings) {
    const auto figures = recording.workloads.find(key);
    const auto removed = recording.removed.find(key);
    if (figures == recording.workloads.end() && removed == recording.removed.end()) continue;
    RecordedBaseline found{
        .file = file,
        .commit = record.commit,
        .fingerprint = record.fingerprint,
        .time = recording.time,
        .reason = recording.reason,
        .environment = recording.environment,
        .snapshot = recording.snapshot,
        .figures = figures != recording.workloads.end()
                       ? figures->second
                       : StoredFigures{.changes = removed->second, .is_removed = true}};
    const auto inputs = recording.inputs.find(found.figures.inputs);
    if (inputs != recording.inputs.end()) found.inputs = inputs->second;
    return found;
  }
  throw Error("{}: changed while it was being read; run again", file.string());
}

void ForgetRecordedCode(RecordedBaseline& record) {
  record.figures.unaccepted.reset();  // the baseline before shows whether it still is
  record.snapshot.clear();
  record.inputs.reset();
}

Baseline BaselineSearch::BaselineAt(const Placement& placement, const std::string& key,
                                    const Record& record) {
  const fs::path file = catalog_.PathOf(*placement.record);
  const History::Commit* commit = placement.commit;

  Baseline baseline{.commit = record.commit, .record = RecordedWorkload(record, file, key)};
  // No commit can hold a record of itself, so a committed one of the merge base came after it.
  baseline.accepted_since_base =
      base_ != nullptr &&
      (commit != base_ || (!placement.stands_in() && IsCommitted(*placement.record)));
  if (baseline.accepted_since_base) {
    baseline.accepted_ratio = AcceptedRatio(baseline.record->figures);
    baseline.is_ratio_to_base = baseline.record->figures.since_base.has_value();
    baseline.changes_since_base = {record.commit};
    for (const AcceptedChange& change : baseline.record->figures.earlier_changes) {
      if (IsRecordedAfterBase(change)) baseline.changes_since_base.insert(change.commit);
    }
  }
  const bool differ = placement.stands_in() && SourceHashOf(commit->id) != record.source_hash;
  // In a shallow clone, a commit that seems squashed may only lie beyond the cut.
  if (commit == nullptr || (differ && history_.shallow() && commit != base_)) return baseline;
  baseline.commit = commit->id;
  baseline.distance = commit->distance;
  baseline.sources_differ = differ;
  if (placement.stands_in()) baseline.stand_in = commit->id;
  if (!differ) return baseline;
  const StoredFigures& figures = baseline.record->figures;
  for (const AcceptedChange& change : figures.earlier_changes) {
    if (catalog_.Of(change.commit).empty()) baseline.changes_elsewhere.insert(change.commit);
  }
  baseline.is_from_other_line =
      figures.since_base && !history_.shallow() && !history_.IsAncestor(figures.since_base->commit);
  if (baseline.is_from_other_line) ForgetRecordedCode(*baseline.record);
  return baseline;
}

std::optional<Baseline> BaselineSearch::BaselineOfTwoBranches(OtherBranches& others,
                                                              const Placement& nearest,
                                                              const std::string& key) {
  if (history_.shallow() || nearest.commit == base_) return std::nullopt;
  const std::optional<OtherBranches::Meeting> meeting = others.MeetingOf(nearest, key);
  if (!meeting) return std::nullopt;
  const auto at = [&](const Placement& placement) {
    return BaselineAt(placement, key, catalog_.RecordHolding(*placement.record, key));
  };
  const bool is_incoming = meeting->incoming.record == nearest.record;
  const Placement& farther = is_incoming ? meeting->other : meeting->incoming;
  // A pull request keeps its own record, and is also held to its base revision.
  const bool is_of_base = base_ != nullptr && !after_base_.contains(farther.commit->id);
  Baseline baseline =
      at(is_of_base ? nearest : Placement{meeting->incoming.record, meeting->commit});
  const Baseline other = at(is_of_base ? farther : meeting->other);
  RecordedBaseline& record = *baseline.record;
  const AcceptedChanges changes(record.commit, record.figures);
  const AcceptedChanges others_changes(other.record->commit, other.record->figures);
  const double ratio = changes.RatioBeyond(others_changes);
  if (is_of_base) {
    if (!record.figures.since_base) baseline.accepted_ratio = ratio;
    baseline.is_ratio_to_base = true;
    return baseline;
  }
  baseline.concurrent = {other.record->commit, ratio};
  // The next record must know them all.
  for (const Placement& known : meeting->all) {
    const Baseline one = at(known);
    const AcceptedChanges before(record.commit, record.figures);
    const AcceptedChanges further(one.record->commit, one.record->figures);
    if (further.UnknownTo(before).empty() || one.record->commit == record.commit) continue;
    record.figures = before.FiguresWith(further);
  }
  if (base_ != nullptr) {
    baseline.accepted_ratio = record.figures.since_base ? AcceptedRatio(record.figures)
                                                        : ratio * other.accepted_ratio.value_or(1);
  }
  ForgetRecordedCode(record);
  return baseline;
}

}  // namespace

Lookup FindBaseline(const Repository* repository, const BaselineQuery& query,
                    const std::string& key) {
  if (repository == nullptr) return {.why_none = "the sources are not in a git repository"};
  const std::optional<std::string> head = repository->Head();
  if (!head) return {.why_none = "the repository has no commit"};
  BaselineSearch search(*repository, query, query.start.empty() ? *head : query.start, key);
  std::map<std::string, Baseline> found = search.Run();
  if (found.empty()) return {.why_none = search.WhyNone(key)};
  return {.baseline = std::move(found[found.contains(key) ? key : ""])};
}

std::map<std::string, Baseline> FindAllBaselines(const Repository* repository,
                                                 const BaselineQuery& query) {
  const std::optional<std::string> head = repository == nullptr ? std::nullopt : repository->Head();
  if (!head) return {};
  return BaselineSearch(*repository, query, query.start.empty() ? *head : query.start, std::nullopt)
      .Run();
}

}  // namespace peakgate

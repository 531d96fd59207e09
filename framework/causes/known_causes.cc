#include "causes/known_causes.h"

#include <algorithm>
#include <map>
#include <vector>

#include "causes/attempt.h"
#include "causes/side_profile.h"
#include "core/system/content_hash.h"
#include "core/system/json.h"
#include "core/system/text.h"
#include "diagnosis/profiling/python_owners.h"

namespace peakgate {
namespace {

struct KnownCause {
  std::string scope;  // what both sides were
  std::string first_key;
  std::string finding_id;
  std::string evidence;
  std::string fix;
  bool is_by_file = false;
  std::map<std::string, double> added;  // as in Explanation
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KnownCause, scope, first_key, finding_id, evidence, fix,
                                   is_by_file, added)

// ctest starts a tool for each test, so they meet in a file.
fs::path FileOfCauses(const Suite& suite) {
  return suite.build_dir / "peakgate/causes" / (HashText(suite.name) + ".json");
}

std::vector<KnownCause> ReadKnownCauses(const Suite& suite) try {
  const Json file = ReadJsonFile(FileOfCauses(suite));
  if (file.at("run") != ThisRunId()) return {};
  return file.at("causes").get<std::vector<KnownCause>>();
} catch (const std::exception&) {
  return {};
}

std::string ScopeOf(const Assertion& assertion, const std::string& commit) {
  const Json tuning = TuningVariables(assertion.subject->Today().command.variables);
  return commit + assertion.subject->metric().name + assertion.project.fingerprint.id +
         tuning.dump();
}

// These say where the time went. Any other says what is wrong with a whole build or library.
bool NamesFunctions(const ResultFinding& finding) {
  return finding.id == NameOf(FindingId::kSlowerFunction) ||
         finding.id == NameOf(FindingId::kCodeMoved);
}

// What befalls one workload says nothing of the next.
bool MayBeShared(const Finding& finding) {
  return finding.severity == Severity::kSerious && finding.id != FindingId::kCodeChanged &&
         finding.id != FindingId::kLostThreads && finding.id != FindingId::kCostlierFunction;
}

bool HasAllPlacesOf(const KnownCause& cause, const KnownCause& other) {
  return !other.added.empty() &&
         std::all_of(other.added.begin(), other.added.end(),
                     [&](const auto& place) { return cause.added.contains(place.first); });
}

// The part of today's call that the cause's places have gained, and the one that has gained most.
struct Account {
  double added = 0;
  std::string place;
  double share = 0;  // of that one
};

// A place that is slower for one workload may be as fast as ever for the next.
Account AccountFor(const KnownCause& cause, const SideProfile& before, const SideProfile& after,
                   double ratio) {
  const auto shares_of = cause.is_by_file ? SharesByFile : SharesByOwner;
  std::map<std::string, double> old_shares = shares_of(before.hotspots);
  Account account;
  double most = 0;
  for (const auto& [place, share] : shares_of(after.hotspots)) {
    if (!cause.added.contains(place)) continue;
    // A file is too coarse for its gain alone to tell, so it must also be as large as the first
    // one's.
    const double added = std::min(share - old_shares[place] / ratio,
                                  cause.is_by_file ? share * cause.added.at(place) : share);
    account.added += added;
    if (added > most) account = {account.added, place, share};
    most = std::max(most, added);
  }
  return account;
}

}  // namespace

bool AddKnownCause(const Assertion& assertion, Explanation& explanation, const Side& old_side,
                   const Comparison& comparison, const std::string& commit) {
  constexpr Seconds kTraceTime{0.03};
  constexpr double kLeastExplained = 0.75;
  std::vector<KnownCause> causes = ReadKnownCauses(assertion.project.suite);
  const std::string scope = ScopeOf(assertion, commit);
  std::erase_if(causes,
                [&](const KnownCause& one) { return one.scope != scope || one.added.empty(); });
  if (causes.empty() || assertion.gpu || comparison.judgement.change != Change::kSlower)
    return false;

  const auto symbols =
      Remember(assertion.project, "symbols", [] { return std::make_shared<Symbols>(); });
  const SideProfile profile = ProfileSide(assertion, assertion.subject->Today(), kTraceTime,
                                          Seconds(comparison.new_side.amount), *symbols);
  SideProfile before =
      ProfileSide(assertion, old_side, kTraceTime, Seconds(comparison.old_side.amount), *symbols);
  MatchPythonOwners(before.hotspots, profile.hotspots);
  const double ratio = comparison.judgement.ratio.estimate;
  for (const KnownCause& known : causes) {
    const Account account = AccountFor(known, before, profile, ratio);
    if (account.added < kLeastExplained * (1 - 1 / ratio)) continue;
    explanation.same_cause_as = known.first_key;
    explanation.findings.push_back(
        {.id = FindingIdNamed(known.finding_id).value(),
         .likelihood = likelihood::kProven,
         .cause = cause::Shared{known.first_key, account.place, account.share, known.fix}});
    return true;
  }
  return false;
}

const Finding* CauseToShare(const Judgement& judgement, const Explanation& explanation) {
  if (judgement.reason != Reason::kCompared || !explanation.time ||
      !explanation.same_cause_as.empty())
    return nullptr;
  const auto leading = std::max_element(explanation.findings.begin(), explanation.findings.end(),
                                        [](const Finding& a, const Finding& b) {
                                          return std::pair(a.severity, a.likelihood) <
                                                 std::pair(b.severity, b.likelihood);
                                        });
  return leading != explanation.findings.end() && MayBeShared(*leading) ? &*leading : nullptr;
}

void ShareCause(const Assertion& assertion, const Judgement& judgement,
                const ResultFinding& finding, Explanation& explanation) {
  Attempt(explanation, SearchStep::kSharedCause, [&] {
    const bool is_by_file = !NamesFunctions(finding);
    KnownCause found{ScopeOf(assertion, judgement.against->baseline.commit),
                     assertion.name.key,
                     finding.id,
                     finding.cause,
                     finding.fix,
                     is_by_file,
                     is_by_file ? explanation.added_by_file : explanation.added_by_function};
    // Each test has a body of its own.
    std::erase_if(found.added, [](const auto& entry) { return entry.first == kWorkloadBody; });
    std::vector<KnownCause> causes = ReadKnownCauses(assertion.project.suite);
    for (const KnownCause& cause : causes) {
      const bool is_same =
          is_by_file ? cause.evidence == found.evidence : HasAllPlacesOf(cause, found);
      if (cause.scope != found.scope || cause.finding_id != found.finding_id || !is_same ||
          cause.first_key == assertion.name.key)
        continue;
      found.first_key = explanation.same_cause_as = cause.first_key;
      break;
    }
    causes.push_back(std::move(found));
    WriteFileQuickly(FileOfCauses(assertion.project.suite),
                     FormatJson({{"run", ThisRunId()}, {"causes", causes}}));
  });
}

}  // namespace peakgate

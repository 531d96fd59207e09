#include "gate/causes/known_causes.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

#include "core/system/content_hash.h"
#include "core/system/json.h"
#include "core/system/text.h"
#include "gate/causes/side_profile.h"

namespace peakgate {
namespace {

struct KnownCause {
  std::string scope;  // what both sides were
  std::string first_key;
  std::string finding_id;
  std::string evidence;
  std::string fix;
  bool is_by_file = false;
  std::map<std::string, double> added;  // as in Evidence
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
bool MayBeShared(const ResultFinding& finding) {
  return finding.serious && finding.id != NameOf(FindingId::kCodeChanged) &&
         finding.id != NameOf(FindingId::kLostThreads) &&
         finding.id != NameOf(FindingId::kCostlierFunction);
}

bool HasAllPlacesOf(const KnownCause& cause, const KnownCause& other) {
  return !other.added.empty() &&
         std::all_of(other.added.begin(), other.added.end(),
                     [&](const auto& place) { return cause.added.contains(place.first); });
}

// The part of a call that the cause would have added, and the place that has most of it.
struct Account {
  double added = 0;
  std::string place;
  double share = 0;
};

Account AccountFor(const KnownCause& cause, const std::vector<Hotspot>& hotspots) {
  Account account;
  for (const auto& [place, share] :
       cause.is_by_file ? SharesByFile(hotspots) : SharesByOwner(hotspots)) {
    if (!cause.added.contains(place)) continue;
    account.added += share * cause.added.at(place);
    if (share > account.share) account = {account.added, place, share};
  }
  return account;
}

}  // namespace

bool AddKnownCause(Assertion& assertion, const Comparison& comparison, const std::string& commit) {
  constexpr Seconds kTraceTime{0.03};
  constexpr double kMostMismatch = 1.5;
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
  const double added = 1 - 1 / comparison.judgement.ratio.estimate;
  for (const KnownCause& cause : causes) {
    const Account account = AccountFor(cause, profile.hotspots);
    if (account.added * kMostMismatch < added || account.added > added * kMostMismatch) continue;
    assertion.result.same_cause_as = cause.first_key;
    assertion.result.findings.push_back(
        {.id = cause.finding_id,
         .cause = Printable(fmt::format("The cause is the same as for {}: {} takes {} of a call "
                                        "here, which accounts for the slowdown.",
                                        cause.first_key, account.place,
                                        FormatShare(std::min(account.share, 1.0)))),
         .fix = cause.fix});
    return true;
  }
  return false;
}

void ShareCause(Assertion& assertion, const std::string& commit) {
  Result& result = assertion.result;
  const auto leading = std::max_element(result.findings.begin(), result.findings.end(),
                                        [](const ResultFinding& a, const ResultFinding& b) {
                                          return std::pair(a.serious, a.likelihood) <
                                                 std::pair(b.serious, b.likelihood);
                                        });
  if (leading == result.findings.end() || !MayBeShared(*leading)) {
    return;
  }
  const bool is_by_file = !NamesFunctions(*leading);
  KnownCause found{
      ScopeOf(assertion, commit),
      result.key,
      leading->id,
      leading->cause,
      leading->fix,
      is_by_file,
      is_by_file ? assertion.evidence.added_by_file : assertion.evidence.added_by_function};
  // Each test has a body of its own.
  std::erase_if(found.added, [](const auto& entry) { return entry.first == kWorkloadBody; });
  std::vector<KnownCause> causes = ReadKnownCauses(assertion.project.suite);
  for (const KnownCause& cause : causes) {
    const bool is_same =
        is_by_file ? cause.evidence == found.evidence : HasAllPlacesOf(cause, found);
    if (cause.scope != found.scope || cause.finding_id != found.finding_id || !is_same ||
        cause.first_key == result.key)
      continue;
    found.first_key = result.same_cause_as = cause.first_key;
    break;
  }
  causes.push_back(std::move(found));
  WriteFileQuickly(FileOfCauses(assertion.project.suite),
                   FormatJson({{"run", ThisRunId()}, {"causes", causes}}));
}

}  // namespace peakgate

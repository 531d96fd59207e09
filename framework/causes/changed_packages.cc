#include "causes/changed_packages.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/strings.h"
#include "causes/both_sides.h"
#include "causes/side_profile.h"
#include "core/system/content_hash.h"
#include "core/system/paths.h"
#include "diagnosis/profiling/python_owners.h"
#include "sides/changes/changed_files.h"
#include "sides/changes/lock_files.h"
#include "sides/dependencies.h"

namespace peakgate {
namespace {

Package PackageOrNone(const Packages& packages, const std::string& name) {
  return packages.contains(name) ? packages.at(name) : Package();
}

bool IsUsedByEither(const Packages& before, const Packages& after, const std::string& name) {
  return !PackageOrNone(before, name).used.empty() || !PackageOrNone(after, name).used.empty();
}

// The share of the time that its owners spend in the packages that `others` has in another version.
double ShareInChangedPackages(const TimeUse& use, const Packages& packages,
                              const Packages& others) {
  std::set<fs::path> files;
  for (const auto& [name, package] : packages) {
    // All of a script's time is spent in the interpreter.
    if (name != "python" && others.contains(name) && others.at(name).Text() != package.Text())
      files.insert(package.used.begin(), package.used.end());
  }
  std::map<fs::path, bool> known;
  const auto is_changed = [&](const fs::path& file) {
    const auto [entry, is_new] = known.try_emplace(file);
    if (is_new) entry->second = files.contains(file) || files.contains(RealPath(file));
    return entry->second;
  };
  double share = 0;
  for (const Hotspot& hotspot : use.hotspots) {
    const auto native = hotspot.frames.begin();
    const auto native_end =
        std::find_if(native, native + static_cast<std::ptrdiff_t>(CountFramesBelowPython(hotspot)),
                     [](const CodePlace& place) { return place.is_own; });
    const auto python_end = std::ranges::find_if(hotspot.python, IsOwnPython, &PythonFrame::file);
    if (std::any_of(native, native_end,
                    [&](const CodePlace& one) { return is_changed(one.file); }) ||
        std::any_of(hotspot.python.begin(), python_end,
                    [&](const PythonFrame& one) { return is_changed(one.file); }))
      share += hotspot.share;
  }
  return share;
}

// Of the files that are neither a package's nor the system's, whatever they are called.
std::set<std::string> HashesOfOwnFiles(const std::set<fs::path>& files, const Packages& packages) {
  constexpr std::uintmax_t kMostReadBytes = 64 << 20;
  std::set<fs::path> own = files;
  for (const auto& [name, package] : packages) {
    for (const fs::path& file : package.used) own.erase(file);
  }
  std::set<std::string> hashes;
  for (const fs::path& file : own) {
    if (!IsOwnPython(file) || IsInPackageEnvironment(file) ||
        MatchesFilter(file.native(),
                      "/proc/*:/sys/*:/dev/*:/etc/*:/usr/lib*:/usr/bin/*:/usr/share/*:/lib*:*.pyc"))
      continue;
    const std::uintmax_t size = fs::file_size(file);
    hashes.insert(size > kMostReadBytes ? std::to_string(size) : HashUnlessKnown(file));
  }
  return hashes;
}

// Without those that name a file, which each side has in its own place.
std::vector<std::string> PlainWordsOf(const Side& side) {
  std::vector<std::string> words = Split(Join(side.command.arguments, " "), ' ');
  std::erase_if(words, [](const std::string& word) {
    return word.find('/') != std::string::npos || PathExists(word);
  });
  return words;
}

struct SidePackages {
  std::vector<std::string> words;  // see PlainWordsOf
  bool is_traced = false;
  std::set<fs::path> files;
  Packages packages;
};

SidePackages PackagesOfSide(const Assertion& assertion, const Side& side, const Observation& seen) {
  const FileUse use = side.files ? *side.files : assertion.subject->TraceFreely(side);
  const std::set<fs::path> files =
      FilesInUse(SuiteOfSide(assertion.project.suite, side), use, seen.libraries);
  return {PlainWordsOf(side), use.is_known, files, PackagesAround(files)};
}

bool HaveSameCode(const SidePackages& a, const SidePackages& b, const SourceChanges& changes) {
  const auto is_no_code = [](const fs::path& file) { return IsLockFile(file) || IsDocument(file); };
  if (!changes.files.empty() && std::ranges::all_of(changes.files, is_no_code)) return true;
  return a.is_traced && b.is_traced && a.words == b.words &&
         HashesOfOwnFiles(a.files, a.packages) == HashesOfOwnFiles(b.files, b.packages);
}

cause::ChangedEnvironment* EnvironmentAmong(Findings& findings) {
  const auto found = std::ranges::find(findings, FindingId::kEnvironmentChanged, &Finding::id);
  if (found == findings.end()) return nullptr;
  return std::get_if<cause::ChangedEnvironment>(std::get_if<cause::OfSlowdown>(&found->cause));
}

// A function that calls the slower package shows where the time goes, not which file to look at.
void ClearChangedCallers(Findings& findings) {
  for (Finding& finding : findings) {
    auto* slower =
        std::get_if<cause::SlowerFunction>(std::get_if<cause::OfSlowdown>(&finding.cause));
    if (slower != nullptr && !slower->place.inside.empty()) slower->source_has_changed = false;
  }
}

}  // namespace

std::vector<Difference> PackageDifferences(const Packages& before, const Packages& after) {
  Packages either = before;
  either.insert(after.begin(), after.end());
  std::multimap<std::pair<bool, bool>, Difference> ranked;
  for (const auto& [name, package] : either) {
    const std::string was = PackageOrNone(before, name).Text();
    const std::string is = PackageOrNone(after, name).Text();
    if (was == is) continue;
    ranked.emplace(std::pair(!IsUsedByEither(before, after, name), was.empty() || is.empty()),
                   PackageDifference(name, was, is));
  }
  std::vector<Difference> differences;
  differences.reserve(ranked.size());
  for (const auto& [rank, difference] : ranked) differences.push_back(difference);
  return differences;
}

bool GainLiesInPackages(const Packages& before, const Packages& after, const TimeUse& old_use,
                        const TimeUse& new_use) {
  constexpr double kStandardErrors = 3;
  const double was = ShareInChangedPackages(old_use, before, after);
  const double is = ShareInChangedPackages(new_use, after, before);
  const auto error_of = [](double share, const TimeUse& use) {
    return use.seconds * std::sqrt(std::max(share * (1 - share), 0.0) / std::max(use.samples, 1));
  };
  return is * new_use.seconds - was * old_use.seconds >
         std::max(std::abs(new_use.seconds - old_use.seconds) / 2,
                  kStandardErrors * std::hypot(error_of(was, old_use), error_of(is, new_use)));
}

void BlamePackages(const Assertion& assertion, const Side& old_side, const Comparison& comparison,
                   const std::optional<std::pair<TimeUse, TimeUse>>& uses,
                   const SourceChanges& changes, Explanation& explanation) {
  const Suite& suite = assertion.project.suite;
  SidePackages today = PackagesOfSide(assertion, assertion.subject->Today(), comparison.new_side);
  if (today.packages.empty()) return;
  SidePackages old = PackagesOfSide(assertion, old_side, comparison.old_side);
  Packages& before = old.packages;
  Packages& after = today.packages;
  // The copies in a snapshot are of no package, and its record tells what they were.
  const bool is_snapshot = old_side.old_program != nullptr && old_side.old_program->snapshot;
  for (const Difference& recorded : explanation.changes) {
    if (is_snapshot && KeepsThirdPartyLibraries(suite) &&
        recorded.kind == Difference::Kind::kPackage)
      before.try_emplace(recorded.what, Package{.version = recorded.before});
  }
  if (is_snapshot || before.empty())
    std::erase_if(after, [&](const auto& entry) { return !before.contains(entry.first); });

  std::vector<Difference> differences = PackageDifferences(before, after);
  std::erase_if(explanation.changes, [&](const Difference& recorded) {
    return std::ranges::count(differences, recorded.what, &Difference::what) > 0;
  });
  const auto unused = std::ranges::find_if(
      differences, [&](const Difference& one) { return !IsUsedByEither(before, after, one.what); });
  cause::ChangedEnvironment* blamed = EnvironmentAmong(explanation.findings);
  if (blamed == nullptr && unused != differences.begin()) {
    using Part = cause::ChangedEnvironment::Part;
    const bool is_inside = uses && GainLiesInPackages(before, after, uses->first, uses->second);
    if (is_inside || HaveSameCode(old, today, changes)) {
      explanation.findings.push_back({.id = FindingId::kEnvironmentChanged,
                                      .likelihood = kBlameLikelihood,
                                      .cause = cause::ChangedEnvironment{
                                          is_inside ? Part::kInPackages : Part::kOnlyPackages}});
      blamed = EnvironmentAmong(explanation.findings);
      ClearChangedCallers(explanation.findings);
    }
  }
  std::vector<Difference>& listed = explanation.loaded_changes;
  listed.insert(listed.end(), unused, differences.end());
  std::vector<Difference>& first = blamed == nullptr ? listed : blamed->changes;
  first.insert(first.begin(), differences.begin(), unused);
}

}  // namespace peakgate

#include "sides/changes/requirements.h"

#include <algorithm>
#include <cstdlib>
#include <utility>
#include <vector>

#include "base/strings.h"
#include "core/settings/spelling.h"

namespace peakgate {
namespace {

// A number, or with -1 a word, which marks a release before the one that the numbers name.
using VersionPart = std::pair<long long, std::string>;
using VersionParts = std::vector<VersionPart>;

VersionParts PartsOfVersion(const std::string& version) {
  const std::string text = LowerCase(version);
  VersionParts parts;
  for (std::size_t at = text.starts_with('v') ? 1 : 0; at < text.size();) {
    const std::size_t digits = text.find_first_not_of("0123456789", at);
    const std::size_t letters = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz", at);
    if (digits > at) parts.emplace_back(std::strtoll(&text[at], nullptr, 10), "");
    if (letters > at) {
      const std::string word = text.substr(at, letters - at);
      parts.emplace_back(word == "post" ? 0 : -1, word);
    }
    at = std::max({digits, letters, at + 1});
  }
  return parts;
}

// "1.2" is "1.2.0". Beyond `count` parts, all are alike.
std::strong_ordering CompareVersions(VersionParts a, VersionParts b, std::size_t count = 64) {
  a.resize(count);
  b.resize(count);
  return a <=> b;
}

bool MeetsCondition(const std::string& version, const std::string& condition) {
  const std::size_t start = std::min(condition.find_first_not_of("<>=!~^"), condition.size());
  const std::string sign = condition.substr(0, start);
  const std::string wanted = condition.substr(start);
  // "2.1.0" allows "2.1.0+cpu".
  const VersionParts have = PartsOfVersion(
      wanted.find('+') == std::string::npos ? version.substr(0, version.find('+')) : version);
  const VersionParts want = PartsOfVersion(wanted);
  const std::strong_ordering order = CompareVersions(have, want);
  const auto starts_alike = [&](std::size_t count) {
    return std::is_eq(CompareVersions(have, want, count));
  };
  if (sign == "<") return std::is_lt(order);
  if (sign == "<=") return std::is_lteq(order);
  if (sign == ">") return std::is_gt(order);
  if (sign == ">=") return std::is_gteq(order);
  if (sign == "~=")
    return std::is_gteq(order) && starts_alike(std::max<std::size_t>(want.size(), 1) - 1);
  // Conan's.
  if (sign == "~")
    return std::is_gteq(order) && starts_alike(std::min<std::size_t>(want.size(), 2));
  if (sign == "^") return std::is_gteq(order) && starts_alike(wanted.starts_with("0.") ? 2 : 1);
  return (wanted.ends_with('*') ? starts_alike(want.size()) : std::is_eq(order)) != (sign == "!=");
}

}  // namespace

bool Meets(const Package& package, const Requirement& requirement) {
  if (!requirement.source.empty()) return false;
  if (!requirement.build.empty() && !package.build.empty() &&
      !MatchesPattern(package.build, requirement.build))
    return false;
  const auto meets_all = [&](const std::string& conditions) {
    return std::ranges::all_of(Split(conditions, ','), [&](const std::string& condition) {
      return MeetsCondition(package.version, condition);
    });
  };
  return requirement.versions.empty() ||
         std::ranges::any_of(Split(requirement.versions, '|'), meets_all);
}

std::string PinnedVersion(const Requirement& requirement) {
  const std::string& versions = requirement.versions;
  if (!versions.starts_with("==") || versions.find_first_of(",|*") != std::string::npos) return "";
  return versions.substr(std::min(versions.find_first_not_of('='), versions.size()));
}

std::string TextOf(const Requirement& requirement) {
  std::string text = requirement.versions;
  if (text.starts_with("==")) text.erase(0, text.find_first_not_of('='));
  if (!requirement.build.empty()) text += " " + requirement.build;
  if (!requirement.source.empty()) text += " from the source " + requirement.source;
  return text.empty() ? "any version" : std::string(Trim(text));
}

}  // namespace peakgate

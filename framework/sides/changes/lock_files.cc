#include "sides/changes/lock_files.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/strings.h"
#include "core/settings/spelling.h"
#include "core/system/content_hash.h"
#include "core/system/encoding.h"
#include "core/system/error.h"
#include "core/system/json_field.h"

namespace peakgate {
namespace {

constexpr const char* kNameCharacters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-";

std::string UpTo(std::string_view text, std::string_view ends) {
  return std::string(Trim(text.substr(0, text.find_first_of(ends))));
}

std::string WithoutQuotes(std::string text) {
  std::erase_if(text, [](char c) { return c == '"' || c == '\''; });
  return std::string(Trim(text));
}

// Trimmed, without comments, and joined where they are continued.
std::vector<std::string> LinesOfLockFile(const std::string& text) {
  const std::string plain = ReplaceAll(ReplaceAll(WithPlainSpaces(text), "\r\n", "\n"), "\r", "\n");
  std::vector<std::string> lines;
  bool is_continued = false;
  for (const std::string& whole : Split(ReplaceAll(plain, "\t", " "), '\n')) {
    std::string line(Trim(whole.substr(0, (" " + whole).find(" #"))));
    const bool continues = line.ends_with('\\');
    if (continues) line.back() = ' ';
    if (is_continued) {
      lines.back() += line;
    } else {
      lines.push_back(line);
    }
    is_continued = continues;
  }
  return lines;
}

// An address may hold a password.
std::string SourceTag(std::string_view address) { return HashText(Trim(address)).substr(0, 8); }

// The address or the path of a conda package, a wheel or a source archive. False for any other.
bool AddArchive(const std::string& address, LockEntries& entries) {
  const std::string path = ReplaceAll(ReplaceAll(UpTo(address, "#?"), "%2B", "+"), "%21", "!");
  const std::string file = fs::path(path).filename();
  if (file.ends_with(".conda") || file.ends_with(".tar.bz2")) {
    const auto named = ParseCondaName(fs::path(ReplaceAll(file, ".tar.bz2", ".conda")).stem());
    if (named && !MatchesFilter(path, "*/osx?64/*:*/osx?arm64/*:*/win?64/*"))
      entries[named->first].insert({"==" + named->second.version, named->second.build});
    return named.has_value();
  }
  std::vector<std::string> parts = Split(ReplaceAll(file, ".tar.gz", ""), '-');
  if (file.ends_with(".whl") && parts.size() > 2) parts.resize(2);
  if (parts.size() < 2 || !(file.ends_with(".whl") || file.ends_with(".tar.gz"))) return false;
  entries[PackageName(Join({parts.begin(), parts.end() - 1}, "-"))].insert({"==" + parts.back()});
  return true;
}

// The conditions in any order are the same.
std::string SortedConditions(const std::string& text) {
  std::vector<std::string> alternatives = Split(ReplaceAll(text, " ", ""), '|');
  for (std::string& alternative : alternatives) {
    std::vector<std::string> conditions = Split(alternative, ',');
    for (std::string& condition : conditions) {
      if (condition.find_first_of("<>=!~^") != 0) condition.insert(0, "==");
    }
    std::ranges::sort(conditions);
    alternative = Join(conditions, ",");
  }
  return Join(alternatives, "|");
}

// What follows the name. Pip's is "==1.2" or ">= 1, < 2"; conda's also "=1.2=build", "1.2 build".
Requirement RequirementOfSpec(std::string spec) {
  for (const std::string sign : {"=", "<", ">", ",", "|"}) {
    const std::string spaced = fmt::format("{} ", sign);
    while (spec.find(spaced) != std::string::npos) spec = ReplaceAll(spec, spaced, sign);
  }
  while (spec.find(" ,") != std::string::npos) spec = ReplaceAll(spec, " ,", ",");
  std::size_t end = 0;
  while ((end = spec.find_first_of("= ", end + 1)) != std::string::npos &&
         std::string_view("<>=!~,|").find(spec[end - 1]) != std::string_view::npos) {
  }
  std::string versions = spec.substr(0, end);
  const std::string build = end == std::string::npos ? "" : UpTo(spec.substr(end + 1), "");
  // With one sign and no build, conda takes any version that starts so.
  if (versions.starts_with('=') && !versions.starts_with("==")) {
    versions.insert(0, "=");
    if (build.empty() && !versions.ends_with('*')) versions += ".*";
  }
  if (versions == "*" || versions == "==*") versions.clear();
  return {SortedConditions(versions), build == "*" ? "" : build};
}

// A line of pip's or of conda's.
void AddSpec(std::string line, LockEntries& entries) {
  if (line.starts_with("-e ")) line = Trim(line.substr(3));
  if (line.starts_with('-') || line.starts_with('@')) return;
  line = UpTo(line.substr(0, line.find(" --")), ";");
  if (const std::size_t channel = line.find("::"); channel != std::string::npos)
    line.erase(0, channel + 2);
  if (const std::size_t egg = line.find("#egg="); egg != std::string::npos)
    line = UpTo(line.substr(egg + 5), "&") + " @ " + line.substr(0, egg);
  const std::string name = line.substr(0, line.find_first_not_of(kNameCharacters));
  std::string rest(Trim(line.substr(name.size())));
  if (rest.starts_with('['))
    rest = Trim(rest.substr(std::min(rest.find(']'), rest.size() - 1) + 1));
  if (rest.starts_with('@')) {
    LockEntries of_file;
    if (rest.find(".whl") != std::string::npos && AddArchive(rest, of_file) && !of_file.empty())
      return entries[PackageName(name)].merge(of_file.begin()->second);
    entries[PackageName(name)].insert({.source = SourceTag(rest.substr(1))});
  } else if (!AddArchive(line, entries) && !name.empty() && name.front() != '.' &&
             rest.find_first_of("/:") != 0) {
    std::erase_if(rest, [](char c) { return c == '(' || c == ')'; });
    entries[PackageName(name)].insert(RequirementOfSpec(rest));
  }
}

void ReadSpecLines(const std::string& text, LockEntries& entries) {
  for (const std::string& line : LinesOfLockFile(text)) AddSpec(line, entries);
}

// The items below "dependencies", with those below its "pip".
void ReadCondaEnvironment(const std::string& text, LockEntries& entries) {
  bool is_inside = false;
  for (const std::string& line : LinesOfLockFile(text)) {
    if (line.starts_with("- ")) {
      if (is_inside && !line.ends_with(':')) AddSpec(WithoutQuotes(line.substr(2)), entries);
    } else if (!line.empty()) {
      is_inside = line.starts_with("dependencies:");
      if (!is_inside || line.find('[') == std::string::npos) continue;
      for (const std::string& item : Split(UpTo(line.substr(line.find('[') + 1), "]"), ','))
        AddSpec(WithoutQuotes(item), entries);
    }
  }
}

// pixi's and conda-lock's give the address of each package.
void ReadAddresses(const std::string& text, LockEntries& entries) {
  for (const std::string& line : LinesOfLockFile(text)) {
    const std::size_t colon = line.find(": ");
    if (colon != std::string::npos && MatchesFilter(line.substr(0, colon), "*conda:*pypi:*url"))
      AddArchive(WithoutQuotes(line.substr(colon + 2)), entries);
  }
}

// A table [[package]] for each.
void ReadPackageTables(const std::string& text, LockEntries& entries) {
  std::vector<std::pair<std::string, Requirement>> packages;
  bool is_inside = false;
  for (const std::string& line : LinesOfLockFile(text)) {
    if (line.starts_with('[')) is_inside = MatchesFilter(line, "[[package]]:[[packages]]");
    if (line.starts_with('[') && is_inside) packages.emplace_back();
    const std::size_t equals = line.find('=');
    if (packages.empty() || equals == std::string::npos) continue;
    auto& [name, requirement] = packages.back();
    const std::string key = UpTo(line, "=");
    const std::string value = WithoutQuotes(line.substr(equals + 1));
    if (key == "resolved_reference" || (key == "source" && value.starts_with("{ git")))
      requirement.source = SourceTag(value);
    if (!is_inside) continue;
    if (key == "name") name = PackageName(value);
    if (key == "version") requirement.versions = "==" + value;
    // uv lists the project itself too.
    if (key == "source" && MatchesFilter(value, "{ editable*:{ virtual*")) name.clear();
  }
  for (const auto& [name, requirement] : packages) {
    if (!name.empty()) entries[name].insert(requirement);
  }
}

// "zlib/1.3.1@user/channel#revision" or "zlib/[>=1.2 <2]"
void AddConanReference(const std::string& reference, LockEntries& entries) {
  const std::size_t slash = reference.find('/');
  if (slash == 0 || slash == std::string::npos ||
      ReplaceAll(reference, "+", "_").find_first_not_of(kNameCharacters) != slash)
    return;
  std::string versions = UpTo(reference.substr(slash + 1), "@#");
  if (versions.starts_with('[')) {
    std::vector<std::string> alternatives = Split(UpTo(versions.substr(1), ",]"), '|');
    for (std::string& one : alternatives) one = Join(Split(one, ' '), ",");
    versions = Join(alternatives, "|");
  } else if (versions.find_first_of("0123456789") == std::string::npos ||
             versions.find_first_of("/ {*") != std::string::npos) {
    return;  // a path, or a text that the recipe puts together
  }
  entries[PackageName(reference.substr(0, slash))].insert({SortedConditions(versions)});
}

void ReadConanText(const std::string& text, LockEntries& entries) {
  bool is_inside = false;
  for (const std::string& line : LinesOfLockFile(text)) {
    if (line.starts_with('[')) is_inside = line == "[requires]" || line == "[test_requires]";
    if (is_inside) AddConanReference(line, entries);
  }
}

// A recipe and a lock file both have each reference in quotes.
void ReadQuotedReferences(const std::string& text, LockEntries& entries) {
  for (const std::string& line : LinesOfLockFile(text)) {
    const std::vector<std::string> parts = Split(ReplaceAll(" " + line, "'", "\""), '"');
    for (std::size_t i = 1; i < parts.size(); ++i) AddConanReference(parts[i], entries);
  }
}

void ReadVcpkgManifest(const std::string& text, LockEntries& entries) {
  const Json json = ParseJson(text, "vcpkg.json");
  const JsonField top(json, {});
  const auto elements = [](const JsonField& list) {
    return list.missing() ? std::vector<JsonField>() : list.Elements();
  };
  std::vector<JsonField> items = elements(top["dependencies"]);
  for (const auto& [name, feature] : top["features"].MembersOrNone())
    std::ranges::copy(elements(feature["dependencies"]), std::back_inserter(items));
  for (const JsonField& item : items) {
    if (!item.json().is_object() || item["version>="].missing()) continue;
    entries[PackageName(item["name"].Text())].insert({">=" + UpTo(item["version>="].Text(), "#")});
  }
  for (const JsonField& item : elements(top["overrides"])) {
    for (const char* key : {"version", "version-semver", "version-date", "version-string"}) {
      if (!item[key].missing())
        entries[PackageName(item["name"].Text())] = {{"==" + UpTo(item[key].Text(), "#")}};
    }
  }
}

struct LockFormat {
  const char* names;  // a filter, in which "?" stands for a dash
  void (*read)(const std::string& text, LockEntries& entries);
  bool is_of_cpp = false;
};

constexpr std::array<LockFormat, 7> kLockFormats = {{
    {"conanfile.txt", ReadConanText, true},
    {"conanfile.py:conan*.lock", ReadQuotedReferences, true},
    {"vcpkg.json", ReadVcpkgManifest, true},
    {"uv.lock:poetry.lock:pdm.lock:pylock*.toml", ReadPackageTables},
    {"pixi.lock:*conda?lock.yml:*conda?lock.yaml", ReadAddresses},
    {"env*.yml:env*.yaml:*environment*.yml:*environment*.yaml:conda*.yml:conda*.yaml",
     ReadCondaEnvironment},
    {"*requirements*.txt:*constraints*.txt:requirements*.lock:*conda*.lock:*conda*.txt:"
     "*explicit*.txt:*explicit*.lock:spec?file*.txt:*linux?64*.lock:*linux?aarch64*.lock",
     ReadSpecLines},
}};

const LockFormat* LockFormatOf(const fs::path& file) {
  // The files of a folder "requirements" are named for their use.
  const std::string name =
      LowerCase((file.parent_path().filename() == "requirements" && file.extension() == ".txt"
                     ? "requirements"
                     : "") +
                file.filename().native());
  const auto* found = std::ranges::find_if(
      kLockFormats, [&](const LockFormat& format) { return MatchesFilter(name, format.names); });
  return found == kLockFormats.end() ? nullptr : &*found;
}

}  // namespace

bool IsLockFile(const fs::path& file) { return LockFormatOf(file) != nullptr; }

bool IsLockFileOfCpp(const fs::path& file) {
  const LockFormat* format = LockFormatOf(file);
  return format != nullptr && format->is_of_cpp;
}

LockEntries ParseLockFile(const fs::path& file, std::string_view bytes) try {
  LockEntries entries;
  if (const LockFormat* format = LockFormatOf(file)) format->read(DecodeText(bytes, file), entries);
  return entries;
} catch (const Error&) {
  return {};
}

}  // namespace peakgate

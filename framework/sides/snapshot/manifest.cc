#include "sides/snapshot/manifest.h"

#include <fmt/format.h>

#include <array>
#include <map>

#include "core/system/content_hash.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "sides/cache/cache_layout.h"
#include "sides/cache/objects.h"
#include "store/records/environment.h"

namespace peakgate {

namespace {

constexpr std::array<std::pair<const char*, std::string Manifest::*>, 7> kManifestTexts = {
    {{"suite", &Manifest::suite},
     {"commit", &Manifest::commit},
     {"release", &Manifest::release},
     {"executable", &Manifest::executable},
     {"program", &Manifest::program},
     {"settings", &Manifest::settings},
     {"arguments", &Manifest::arguments}}};

constexpr std::array<std::pair<const char*, Fields Manifest::*>, 5> kManifestLists = {
    {{"file ", &Manifest::files},
     {"entry ", &Manifest::entries},
     {"libraries ", &Manifest::library_folders},
     {"installed ", &Manifest::installed},
     {"untracked ", &Manifest::untracked}}};

}  // namespace

std::string FormatManifest(const Manifest& manifest) {
  Fields fields = {{"root", manifest.folders.root},
                   {"project", manifest.folders.project},
                   {"build", manifest.folders.build}};
  if (manifest.names_folders) fields["names folders"] = "";
  if (manifest.needs_commit) fields["needs commit"] = "";
  for (const auto& [key, text] : kManifestTexts) fields[key] = manifest.*text;
  for (const auto& [prefix, list] : kManifestLists) {
    for (const auto& [key, value] : manifest.*list) fields[prefix + key] = value;
  }
  return FormatFields(fields);
}

std::optional<Manifest> ReadManifest(const fs::path& snapshot) {
  const std::optional<std::string> content = TryReadFile(snapshot / kManifestFile);
  if (!content || HashText(*content) != snapshot.filename()) return std::nullopt;
  const Fields fields = ParseFields(*content);
  Manifest manifest{
      .folders = {FieldOf(fields, "root"), FieldOf(fields, "project"), FieldOf(fields, "build")},
      .names_folders = fields.contains("names folders"),
      .needs_commit = fields.contains("needs commit")};
  for (const auto& [key, text] : kManifestTexts) manifest.*text = FieldOf(fields, key);
  for (const auto& [prefix, list] : kManifestLists) manifest.*list = FieldsUnder(fields, prefix);
  return manifest;
}

std::string HashOfSettings(const Suite& suite) {
  Variables declared = DeclaredVariables(suite);
  std::erase_if(declared, [](const auto& variable) {
    return variable.first.starts_with("PEAKGATE_") || !TuningVariables({variable}).empty();
  });
  // A command gets today's arguments.
  const std::string text = FormatFields(declared) + PlainPath(WorkingFolderOf(suite)).native();
  return HashText(WithFolderNames(text, suite) +
                  (!IsCommandLine(suite) ? HashOfArguments(suite) : ""));
}

std::string HashOfArguments(const Suite& suite) {
  std::vector<std::string> words = suite.arguments;
  if (suite.builds_program) words.front().clear();
  return HashText(WithFolderNames(Join(words, "\n"), suite));
}

std::string HashOfInput(const fs::path& file) {
  constexpr std::uintmax_t kLargestReadBytes = 64 << 20;
  std::error_code absent;
  const std::uintmax_t size = fs::file_size(file, absent);
  if (absent) return "";
  return size > kLargestReadBytes ? std::to_string(size) : HashUnlessKnown(file);
}

std::vector<std::string> DamagedPlaces(const fs::path& snapshot, const Manifest& manifest) {
  std::vector<std::string> damaged;
  std::map<std::string, fs::path> sound;  // by hash; another link to it need not be read again
  for (const auto& [place, hash] : manifest.files) {
    const fs::path file = snapshot / place;
    std::error_code error;
    const auto known = sound.find(hash);
    if (known != sound.end() && fs::equivalent(known->second, file, error)) continue;
    if (HasContent(file, hash)) {
      sound[hash] = file;
    } else {
      damaged.push_back(place);
    }
  }
  return damaged;
}

}  // namespace peakgate

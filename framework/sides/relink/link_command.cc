#include "sides/relink/link_command.h"

#include <wordexp.h>

#include <algorithm>

#include "core/system/error.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "sides/rebuild/cmake_cache.h"

namespace peakgate {
namespace {

// Empty for anything but a simple command.
std::vector<std::string> WordsOfCommand(const std::string& text) {
  wordexp_t parsed{};
  if (::wordexp(text.c_str(), &parsed, WRDE_NOCMD) != 0) return {};
  std::vector<std::string> words(parsed.we_wordv, parsed.we_wordv + parsed.we_wordc);
  ::wordfree(&parsed);
  return words;
}

void DropFurtherOutputs(std::vector<std::string>& words) {
  for (auto word = words.begin(); word != words.end();) {
    const bool is_passed_on = *word == "-Xlinker" && word + 1 != words.end();
    const std::string option = ReplaceAll(word[is_passed_on ? 1 : 0], "-", "_");
    const auto next = word + (is_passed_on ? 2 : 1);
    const bool writes =
        MatchesFilter(option, "_Wl,_Map*:_Wl,__Map*:_Map=*:*__dependency_file=*:_save_temps*");
    word = writes ? words.erase(word, next) : next;
  }
}

// The script may hold steps before and after the link, which are left out.
std::optional<LinkCommand> LinkOf(const fs::path& file, std::string script,
                                  const Variables& secrets, LinkCommand link) {
  for (const auto& [name, value] : secrets) {
    // Ninja has taken "$ENV" for a variable of its own.
    const std::string braced = fmt::format("{{{}}}", name);
    for (const std::string& reference : {fmt::format("$ENV{}", braced), braced})
      script = ReplaceAll(script, reference, value);
  }
  for (const std::string& step : Split(ReplaceAll(script, " && ", "\n"), '\n')) {
    if (step.find(file.filename().native()) == std::string::npos) continue;
    link.words = WordsOfCommand(step);
    const auto output = std::find(link.words.begin(), link.words.end(), "-o");
    if (link.words.end() - output < 2 || RealPath(link.directory / output[1]) != file) continue;
    link.words.erase(output, output + 2);
    DropFurtherOutputs(link.words);
    return link;
  }
  return std::nullopt;
}

std::optional<LinkCommand> AskNinja(const fs::path& file, const fs::path& build,
                                    const Variables& secrets) {
  const std::string known = CachedValue(
      ParseCMakeCache(TryReadFile(build / "CMakeCache.txt").value_or("")), "CMAKE_MAKE_PROGRAM");
  // A folder for several configurations has a file for each.
  for (const fs::path& manifest : ChildrenOf(build)) {
    if (!MatchesPattern(manifest.filename().native(), "build*.ninja")) continue;
    const Captured run = RunCaptured({{PathExists(known) ? known : "ninja", "-f", manifest, "-t",
                                       "commands", "-s", file.lexically_relative(build)},
                                      build});
    if (auto link = LinkOf(file, run.output, secrets, {build, build})) return link;
  }
  return std::nullopt;
}

}  // namespace

std::optional<LinkCommand> FindLinkCommand(const fs::path& file, const Variables& secrets) {
  const fs::path real = RealPath(file);
  for (fs::path build = real.parent_path(); build.has_relative_path();
       build = build.parent_path()) {
    if (PathExists(build / "build.ninja")) return AskNinja(real, build, secrets);
    const auto targets = TryReadFile(build / "CMakeFiles/TargetDirectories.txt");
    for (const fs::path target : Split(targets.value_or(""), '\n')) {
      if (auto link = LinkOf(real, TryReadFile(target / "link.txt").value_or(""), secrets,
                             {build, target.parent_path().parent_path()}))
        return link;
    }
  }
  return std::nullopt;
}

bool IsLinkInput(const std::string& word) {
  if (word.starts_with('-')) return word.starts_with("-l") && word.size() > 2;
  return word.starts_with('@') || word.ends_with(".o") || word.ends_with(".a");
}

fs::path FileOfInput(const LinkCommand& link, const std::string& word) {
  if (!word.starts_with("-l")) return link.directory / word;
  const std::string name = word[2] == ':' ? word.substr(3) : "lib" + word.substr(2) + ".a";
  for (const std::string& option : link.words) {
    if (option.starts_with("-L") && PathExists(link.directory / option.substr(2) / name))
      return link.directory / option.substr(2) / name;
  }
  return Trim(RunCaptured({{link.words.front(), "-print-file-name=" + name}}).output);
}

}  // namespace peakgate

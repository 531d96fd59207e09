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

// One word for each of the linker's options.
std::vector<std::string> SplitLinkerOptions(const std::vector<std::string>& words) {
  std::vector<std::string> split;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i].starts_with("-Wl,")) {
      for (const std::string& part : Split(words[i].substr(4), ',')) split.push_back("-Wl," + part);
    } else if (words[i] == "-Xlinker" && i + 1 < words.size() &&
               words[i + 1].find(',') == std::string::npos) {
      split.push_back("-Wl," + words[++i]);
    } else {
      split.push_back(words[i]);
    }
  }
  return split;
}

// Maps, lists of dependencies, temporary files, and the caches of link-time optimisation.
std::vector<std::string> WithoutFurtherOutputs(const std::vector<std::string>& words) {
  std::vector<std::string> kept;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string option = ReplaceAll(words[i], "-", "_");
    if (MatchesFilter(option, "_Wl,_Map:_Wl,__Map:_Wl,*_dependency_file")) {
      ++i;
    } else if (option.starts_with("_Wl,cache_dir=")) {
      kept.pop_back();  // -plugin-opt
    } else if (!MatchesFilter(option,
                              "_Wl,_Map=*:_Wl,__Map=*:_Wl,*_dependency_file=*:_Wl,*cache_dir=*:"
                              "_save_temps*:_flto_incremental=*")) {
      kept.push_back(words[i]);
    }
  }
  return kept;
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
    link.words = WithoutFurtherOutputs(SplitLinkerOptions(link.words));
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

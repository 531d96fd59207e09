#include "commands/why/environment/swaps.h"

#include <fmt/format.h>
#include <algorithm>

#include "commands/why/environment/package_swaps.h"
#include "core/system/content_hash.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "elf/elf_file.h"
#include "elf/libraries.h"
#include "elf/loader.h"
#include "store/packages/python_environment.h"
#include "store/records/environment.h"
#include "store/records/secrets.h"

namespace peakgate::why {
namespace {

// A shell's bookkeeping, and what peakgate sets itself.
bool IsBookkeeping(const std::string& name) {
  return MatchesFilter(
      name,
      "_:SHLVL:PWD:OLDPWD:PS1:CONDA_DEFAULT_ENV:CONDA_PROMPT_MODIFIER:CONDA_SHLVL:"
      "VIRTUAL_ENV_PROMPT:PEAKGATE_*:PYTHONPYCACHEPREFIX:PYTHONDONTWRITEBYTECODE:LD_AUDIT:"
      "LD_DEBUG:LD_DEBUG_OUTPUT");
}

// With paths as they are for the slow side.
Variables VariablesOfJob(const Job& job, const Places& places) {
  Variables variables;
  for (const auto& [name, value] : job.start.variables) {
    if (!IsBookkeeping(name)) variables[name] = WithPlaces(value, job.start.directory, places);
  }
  return variables;
}

std::string ShownValue(const std::string& name, const Variables& variables) {
  if (!variables.contains(name)) return "unset";
  const std::string& value = variables.at(name);
  if (value.empty()) return "empty";
  return TuningVariables({{name, value}}).empty() ? Hidden(value) : value;
}

void AddVariableSwaps(const Variables& fast, const Variables& slow, Swaps& swaps) {
  const Variables tuning_of_fast = TuningVariables(fast);
  const Variables tuning_of_slow = TuningVariables(slow);
  for (const auto& [name, value] : AssignmentsBetween(slow, fast)) {
    const std::string was = ShownValue(name, fast);
    std::string fix = "unset " + name;
    if (value) {
      fix = value->empty() || was == *value
                ? fmt::format("set {}={}", name, ShellQuote(*value))
                : fmt::format("set {} to the value that the fast side has", name);
    }
    const bool is_tuning = tuning_of_fast.contains(name) || tuning_of_slow.contains(name);
    swaps.list.push_back({.difference = {Printable(fmt::format("{} was {}, is {}", name, was,
                                                               ShownValue(name, slow))),
                                         is_tuning ? kSuspect : 1},
                          .fixes = {Printable(fix)},
                          .variables = {{name, value}}});
  }
}

// By the name that the loader knows each by. A launcher may have another of the same name.
std::map<std::string, std::set<fs::path>> LibrariesOfJob(const Job& job) {
  std::set<fs::path> files = job.files.libraries;
  if (!job.files.is_known && ElfFile::TryOpen(job.start.program)) {
    for (const fs::path& file :
         FindLinkedLibraries(job.start.program, job.start.variables, job.start.directory).found)
      files.insert(RealPath(file));
  }
  std::map<std::string, std::set<fs::path>> libraries;
  for (const fs::path& file : files) {
    const std::optional<ElfFile> elf = ElfFile::TryOpen(file);
    // Python's own, and its modules, fit one interpreter and are opened by their paths.
    if (!elf || elf->is_program() || IsHostLibrary(file) ||
        MatchesFilter(file.native(), "*/libpython*:*.cpython?3*:*/site?packages/*"))
      continue;
    const std::string soname = elf->Links().soname;
    libraries[soname.empty() ? file.filename().native() : soname].insert(file);
  }
  return libraries;
}

void AddLibrarySwaps(const Job& fast, const Job& slow, Swaps& swaps) {
  const auto of_slow = LibrariesOfJob(slow);
  const auto only_in = [](const std::set<fs::path>& files, const std::set<fs::path>& others) {
    const auto found =
        std::ranges::find_if(files, [&](const fs::path& file) { return !others.contains(file); });
    return found == files.end() ? fs::path() : *found;
  };
  const auto is_packaged = [](const fs::path& file, const Job& job) {
    return !job.prefix.empty() && IsAtOrBelow(file, job.prefix);
  };
  for (const auto& [name, files] : LibrariesOfJob(fast)) {
    if (!of_slow.contains(name)) continue;
    const fs::path was = only_in(files, of_slow.at(name));
    const fs::path is = only_in(of_slow.at(name), files);
    if (was.empty() || is.empty() ||
        (fast.prefix != slow.prefix && is_packaged(was, fast) && is_packaged(is, slow)) ||
        HashUnlessKnown(was) == HashUnlessKnown(is))
      continue;
    swaps.list.push_back(
        {.difference = {Printable(
             fmt::format("{} was {}, is {}", name, was.native(), is.native()))},
         .fixes = {Printable(
             fmt::format("load that library, as with LD_PRELOAD={}", ShellQuote(was.native())))},
         .library = was});
  }
}

std::vector<std::string> ArgumentsOfJob(const Job& job, const Places& places) {
  std::vector<std::string> arguments;
  for (std::size_t i = 1; i < job.start.arguments.size(); ++i) {
    const std::string& word = job.start.arguments[i];
    if (!word.starts_with("-Xpycache_prefix="))
      arguments.push_back(WithPlaces(word, job.start.directory, places));
  }
  return arguments;
}

void NoteOtherProgram(const Job& fast, const Job& slow, Swaps& swaps) {
  const fs::path was = RealPath(fast.start.program);
  const fs::path is = RealPath(slow.start.program);
  if (HasSameContent(was, fast.prefix, is, slow.prefix)) return;
  const bool is_python = IsPythonProgram(was) && IsPythonProgram(is);
  // Any other program of an environment is swapped with its package.
  if (!is_python && !swaps.files.empty() && was.filename() == is.filename()) return;
  swaps.unswapped.insert(
      swaps.unswapped.begin(),
      Printable(fmt::format("the {} ({} and {})", is_python ? "interpreter" : "program",
                            was.native(), is.native())));
}

// The audit library does not get into it, but it inherits what the program before it is given.
void NoteStaticProgram(const Job& job, Swaps& swaps) {
  for (const fs::path& program : job.files.programs) {
    const std::optional<ElfFile> elf = ElfFile::TryOpen(program);
    if (!elf || elf->interpreter() || !job.prefix.empty() || job.start.program.filename() == "env")
      continue;
    swaps.unswapped.push_back(
        fmt::format("the variables of {}, which is linked statically; put `env` in front of it",
                    Printable(program.native())));
    return;
  }
}

}  // namespace

Swaps FindSwaps(const Job& fast, const Job& slow, const Places& trees) {
  Swaps swaps;
  if (fast.start.program.empty() || slow.start.program.empty()) {
    swaps.unswapped = {"anything, since no program is linked dynamically"};
    return swaps;
  }
  const bool has_prefixes = !fast.prefix.empty() && !slow.prefix.empty();
  Places from_fast = trees;
  if (has_prefixes) from_fast.emplace(from_fast.begin(), fast.prefix, slow.prefix);
  // This makes relative paths absolute, as the other does.
  Places from_slow;
  for (const auto& [from, to] : from_fast) from_slow.emplace_back(to, to);

  AddVariableSwaps(VariablesOfJob(fast, from_fast), VariablesOfJob(slow, from_slow), swaps);
  AddLibrarySwaps(fast, slow, swaps);
  if (has_prefixes && fast.prefix != slow.prefix) AddPackageSwaps(fast, slow, swaps);
  if (fast.prefix.empty() != slow.prefix.empty())
    swaps.unswapped.emplace_back("the packages, since only one side has an environment");

  NoteOtherProgram(fast, slow, swaps);
  if (ArgumentsOfJob(fast, from_fast) != ArgumentsOfJob(slow, from_slow))
    swaps.unswapped.emplace_back("the arguments");
  if (WithPlaces(fast.start.directory, "/", from_fast) != slow.start.directory)
    swaps.unswapped.emplace_back("the working folder");
  NoteStaticProgram(slow, swaps);
  return swaps;
}

}  // namespace peakgate::why

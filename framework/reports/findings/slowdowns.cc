#include <algorithm>

#include "diagnosis/profiling/hotspots.h"
#include "reports/findings/parts.h"

namespace peakgate {
namespace {

std::string FileAndLine(const SourceLine& source) {
  return fmt::format("{}:{}", source.file.string(), source.line);
}

std::string ShareOfBlame(const cause::ChangedEnvironment& cause) {
  using Part = cause::ChangedEnvironment::Part;
  switch (cause.part) {
    case Part::kAll:
      return "A library or a variable caused this, not your code: with today's libraries and "
             "variables, the baseline is just as slow.";
    case Part::kSome:
      return fmt::format("The changed libraries or variables alone add {}.",
                         FormatShare(cause.ratio - 1));
    case Part::kNothingElseFound:
      return "Its libraries or variables differ, as listed below, and no function stands out.";
    case Part::kInPackages:
      return "A package that differs caused this: most of the added time is spent in it.";
    case Part::kOnlyPackages:
      return "A package that differs caused this, not your code: no file of yours that it uses "
             "differs.";
    case Part::kUnknown:
      break;
  }
  return "Either your code or a changed library or variable caused this; the measurement could "
         "not tell which.";
}

Words Word(const cause::ChangedEnvironment& cause) {
  Words words{.cause = Split(DescribeChanges(cause.changes), '\n')};
  words.cause.insert(words.cause.begin(), ShareOfBlame(cause));
  std::vector<std::string> settings;
  for (const Difference& change : cause.changes) {
    if (change.kind == Difference::Kind::kLibrary && words.fix.empty())
      words.fix = {"Go back to the libraries that were recorded."};
    if (change.kind == Difference::Kind::kPackage)
      words.fix = {"Go back to the earlier version, and pin it."};
    if (change.kind != Difference::Kind::kVariable) continue;
    settings.push_back(change.before == "unset"
                           ? "unset " + change.what
                           : fmt::format("export {}={}", change.what, ShellQuote(change.before)));
  }
  if (!settings.empty()) words.fix.push_back(Join(settings, "; "));
  return words;
}

Words Word(const cause::LostCores& cause) {
  return Say(fmt::format("It uses {}; the baseline uses {}.", FormatCount(cause.after, "core"),
                         cause.before),
             "Look for a lost -fopenmp, a new lock, or a lower thread count.");
}

Words Word(const cause::AddedSleep& cause) {
  return Say(fmt::format("Each iteration spends {} longer asleep or blocked.",
                         FormatSeconds(cause.seconds)),
             "Look for a new sleep, lock or I/O call.");
}

const char* WhatWasSearched(cause::ChangedCode::Search search) {
  using Search = cause::ChangedCode::Search;
  switch (search) {
    case Search::kNoProfile:
      return ", not the machine: the old and new versions ran here in the same minute.";
    case Search::kProfile:
      return ", but no single function stands out.";
    case Search::kProfileOfHost:
      return ". No CPU function stands out, so look at the work on the GPU.";
    case Search::kKernels:
      return ", though none of the project's kernels changed. Look at the sizes, copies and "
             "library calls in the host code.";
    case Search::kCounts:
      break;
  }
  return ".";
}

Words Word(const cause::ChangedCode& cause) {
  return Say(
      fmt::format("A change in the code or its build caused this{}", WhatWasSearched(cause.search)),
      cause.commit.empty() ? "" : SeeChangesSince(cause.commit));
}

// " (src/parse.cc:42, src/parse.cc:57)", or without debug information " (libparse.so)"
std::string WhereIs(const cause::CostlierFunction& function) {
  constexpr std::size_t kMostLines = 4;
  std::vector<std::string> names;
  for (const SourceLine& line : function.lines) {
    if (names.size() < kMostLines) names.push_back(FileAndLine(line));
  }
  if (names.empty() && !function.file.empty()) names.push_back(function.file.filename());
  return names.empty() ? "" : fmt::format(" ({})", Join(names, ", "));
}

Words Word(const cause::CostlierFunctions& cause) {
  Words words;
  bool lacks_lines = false;
  for (const cause::CostlierFunction& function : cause.functions) {
    std::string& line = words.cause.emplace_back(
        fmt::format("{}{}: {}", function.name, WhereIs(function), cause.format(function.amount)));
    if (function.old_amount)
      line +=
          ", up from " + (*function.old_amount > 0 ? cause.format(*function.old_amount) : "none");
    lacks_lines |= function.lines.empty() && !function.file.empty();
  }
  if (!cause.commit.empty()) words.fix.push_back(SeeChangesSince(cause.commit));
  if (lacks_lines) words.fix.emplace_back(kBuildWithLines);
  return words;
}

// "Checksum (src/sum.cc:42)", or without debug information "Checksum (libengine.so)"
std::string DescribePlace(const cause::GainPlace& place) {
  std::string name = ReplaceAll(place.function, "<module>", "The top level of a module");
  // It starts a sentence, in which a function's own name keeps its case.
  if (name.starts_with(kWorkloadBody) || name.starts_with("code without symbols") ||
      name.starts_with("an OpenMP")) {
    name[0] = static_cast<char>(name[0] - 'a' + 'A');
  }
  if (!place.source || !place.is_own)
    return place.file.empty() ? name : fmt::format("{} ({})", name, place.file.filename().string());
  const std::string line = FileAndLine(*place.source);
  if (place.source->inlined.empty()) return fmt::format("{} ({})", name, line);
  return fmt::format("{}, with {} ({}) inlined,", name, place.source->inlined, line);
}

std::vector<std::string> HowToSeeTheChange(const cause::SlowerFunction& cause) {
  const cause::GainPlace& place = cause.place;
  if (cause.commit.empty() && !place.is_own)
    return {"See what changed in the code that calls it, or in its library."};
  const std::string fix =
      cause.commit.empty() ? "See what changed in it." : SeeChangesSince(cause.commit);
  if (!place.source && place.is_own) return {fix, kBuildWithLines};
  if (!place.source || !cause.source_has_changed) return {fix};
  return {fmt::format("{} -- {}", fix, ShellQuote(":/" + place.source->file.string()))};
}

Words Word(const cause::SlowerFunction& cause) {
  std::string text = fmt::format(
      "{} takes {} of {}, and {}: about {} of the slowdown.", DescribePlace(cause.place),
      FormatSeconds(cause.new_seconds), cause.unit,
      cause.old_seconds > 0 ? "took " + FormatSeconds(cause.old_seconds) : "was not seen before",
      FormatShare(cause.part));
  if (!cause.place.inside.empty())
    text += fmt::format(" Most of the added time is spent {}.", cause.place.inside);
  if (cause.nameless_address)
    text += fmt::format(" The busiest function there is at {:#x}.", *cause.nameless_address);
  if (cause.has_same_code) {
    text +=
        " Its machine code is unchanged, so look at its callers, its input data and its alignment.";
  }
  return {{text}, HowToSeeTheChange(cause)};
}

Words Word(const cause::MovedFunction& cause) {
  const cause::GainPlace& place = cause.place;
  return Say(
      fmt::format("{} has the same instructions as before, as do its callers, but it starts {} "
                  "bytes into a cache line, not {}. Its alignment alone can cost that much.",
                  place.inside.empty()
                      ? DescribePlace(place)
                      : fmt::format("The code that {} runs {}", place.function, place.inside),
                  cause.new_offset, cause.old_offset),
      fmt::format("Build that code in {} with -falign-functions=64 (drop NO_ALIGN, or rebuild a "
                  "prebuilt library), then record again.",
                  cause.file.filename().string()));
}

Words Word(const cause::MovedLibrary& cause) {
  return Say(fmt::format("The cause may be alignment: {} of the time is in functions, such as {}, "
                         "that have the same instructions as before but start elsewhere in a cache "
                         "line.",
                         FormatShare(std::min(cause.time_share, 1.0)), cause.busiest),
             "Build their library with -falign-functions=64, or link it as a shared one. Then "
             "record again.");
}

Words Word(const cause::ChangedKernels& cause) { return WordKernels(cause); }

Words Word(const cause::Shared& cause) {
  return {{fmt::format("The cause is the same as for {}: {} takes {} of a call here, which "
                       "accounts for the slowdown.",
                       cause.first_key, cause.place, FormatShare(std::min(cause.time_share, 1.0)))},
          Split(cause.fix, '\n')};
}

}  // namespace

std::string SeeChangesSince(const std::string& commit) {
  return "See what changed: git diff " + commit;
}

Words WordSlowdown(const cause::OfSlowdown& cause) {
  return std::visit([](const auto& one) { return Word(one); }, cause);
}

}  // namespace peakgate

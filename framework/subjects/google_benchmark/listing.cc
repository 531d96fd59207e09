#include "subjects/google_benchmark/listing.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/system/error.h"
#include "core/system/text.h"
#include "subjects/google_benchmark/benchmark_file.h"
#include "subjects/google_benchmark/flags.h"
#include "subjects/suite_command.h"

namespace peakgate::gbench {
namespace {

using Lines = std::vector<std::string>;

Captured List(const Command& program, const std::string& filter) {
  Lines flags = {"--benchmark_list_tests=true", "--benchmark_format=console", "--benchmark_out="};
  if (!filter.empty()) flags.push_back("--benchmark_filter=" + filter);
  Command command = WithFlags(program, flags);
  // Some programs run their unit tests unless they get a filter. The variable is only the flag's
  // default, so a filter in the arguments or in main() still holds.
  command.variables["BENCHMARK_FILTER"] = ".";
  return RunForList(command);
}

// Whether the program lists one of these lines when it is asked for just them.
bool HasName(const Command& program, Lines lines) {
  constexpr std::size_t kLongestName = 2000;
  std::erase_if(lines, [](const std::string& line) {
    return line.size() > kLongestName || line.find('\0') != std::string::npos;
  });
  if (lines.empty()) return false;
  Lines filters;
  for (const std::string& line : lines) filters.push_back(FilterFor(line));
  const Captured run = List(program, Join(filters, "|"));
  return !SaysNothingMatched(run.errors) &&
         std::any_of(lines.begin(), lines.end(), [&](const std::string& line) {
           return run.output.find(line + "\n") != std::string::npos;
         });
}

// Returns the last line that it dropped.
std::string DropUpToFirstName(const Command& program, Lines& lines) {
  constexpr std::ptrdiff_t kBatch = 16;  // a main() may log hundreds of lines
  auto first = lines.begin();
  bool in_batches = true;
  while (first != lines.end() && !HasName(program, {*first})) {
    ++first;
    while (in_batches && lines.end() - first > kBatch) {
      in_batches = !HasName(program, {first, first + kBatch});
      if (in_batches) first += kBatch;
    }
  }
  std::string last = first == lines.begin() ? "" : *(first - 1);
  lines.erase(lines.begin(), first);
  return last;
}

// The first name, where main() has left its own line open before it.
std::optional<std::string> NameAtEndOf(const std::string& line, const Command& program) {
  constexpr std::size_t kLongestTried = 120;
  Lines ends;
  for (std::size_t size = 1; size < std::min(line.size(), kLongestTried); ++size) {
    ends.push_back(line.substr(line.size() - size));
  }
  if (!HasName(program, ends)) return std::nullopt;
  const auto found = std::find_if(ends.rbegin(), ends.rend(),
                                  [&](const std::string& end) { return HasName(program, {end}); });
  return found == ends.rend() ? std::nullopt : std::optional(*found);
}

Lines NamesListedIn(const Captured& all, const Command& program) {
  if (!all.status.ok()) {
    throw Error("{} --benchmark_list_tests {} and gave no list:\n{}", program.arguments.front(),
                Describe(all.status), TailOf(all.output + all.errors));
  }
  // With no name to list, what is left is what main() prints by itself.
  const Lines own_lines = Split(List(program, "^$").output, '\n');
  std::multiset<std::string> own(own_lines.begin(), own_lines.end());
  Lines names;
  for (std::string& line : Split(all.output, '\n')) {
    if (own.extract(line).empty()) names.push_back(std::move(line));
  }
  // Its other lines hold a time or a seed, or depend on what matched.
  const std::string before = DropUpToFirstName(program, names);
  std::reverse(names.begin(), names.end());
  DropUpToFirstName(program, names);
  if (const auto first = NameAtEndOf(before, program);
      first && std::count(names.begin(), names.end(), *first) == 0) {
    names.push_back(*first);
  }
  std::reverse(names.begin(), names.end());

  std::map<std::string, int> uses;
  for (std::string& name : names) name = NumberedName(name, ++uses[name]);
  return names;
}

}  // namespace

Lines ListBenchmarks(const Command& program) {
  const Captured all = List(program, "");
  const bool has_filter =
      std::any_of(program.arguments.begin(), program.arguments.end(),
                  [](const std::string& word) { return word.starts_with("--benchmark_filter="); });
  if (has_filter) return NamesListedIn(all, program);
  Lines names = all.status.ok() ? NamesListedIn(all, program) : Lines();
  // Its main() may look for the flag itself.
  if (names.empty()) names = NamesListedIn(List(program, "."), program);
  return names;
}

}  // namespace peakgate::gbench

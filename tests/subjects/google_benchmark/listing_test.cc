#include "subjects/google_benchmark/listing.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/error_text.h"

namespace peakgate::gbench {
namespace {

// Lists as the library does, between what its main() prints. $count is the number of matches.
Command ProgramWith(const std::string& before, const std::string& after) {
  return {{"sh", "-c",
           fmt::format(R"sh(
    filter=.
    for word; do case $word in --benchmark_filter=*) filter=${{word#*=}};; esac; done
    {}
    names=$(printf '%s\n' A 'B<x>/8' 'B<x>/8' C | grep -E -- "$filter")
    count=$(printf %s "$names" | grep -c .)
    if [ "$count" = 0 ]; then echo 'Failed to match any benchmarks' >&2; else echo "$names"; fi
    {}
    exit 0)sh",
                       before, after),
           "program"}};
}

TEST(GbenchListing, WhatMainPrintsIsNoName) {
  const std::vector<std::pair<std::string, std::string>> mains = {
      {"", ""},
      {"echo A", "echo C"},
      {"echo seed $$", "echo took $$ ms"},
      {"", R"([ "$count" = 0 ] && echo Nothing matched.)"},
      {"", R"([ "$count" = 0 ] || echo Ran "$count" benchmarks.)"},
      {R"([ "$filter" = . ] && echo Running all)", ""},
      {"printf 'Loading... '", "printf done"},
      {R"(seq 100 | sed "s/^/log $$ /")", ""}};
  for (const auto& [before, after] : mains) {
    EXPECT_THAT(ListBenchmarks(ProgramWith(before, after)),
                testing::ElementsAre("A", "B<x>/8", "B<x>/8 #2", "C"))
        << before << " / " << after;
  }
}

TEST(GbenchListing, MainThatRunsUnitTestsWithoutAFilterIsListed) {
  for (const char* main : {R"([ -n "$BENCHMARK_FILTER" ] || exec echo PASSED)",
                           R"(case $* in *_filter=*) ;; *) echo FAILED; exit 1;; esac)"}) {
    Command program = ProgramWith(main, "");
    EXPECT_THAT(ListBenchmarks(program), testing::SizeIs(4));
    program.arguments.emplace_back("--benchmark_filter=C");
    EXPECT_THAT(ListBenchmarks(program), testing::ElementsAre("C"));
  }
}

TEST(GbenchListing, MainThatPrintsWithoutEndIsRefused) {
  EXPECT_THAT(ErrorTextOf([] { ListBenchmarks(ProgramWith("yes", "")); }),
              testing::HasSubstr("asked for its tests"));
}

}  // namespace
}  // namespace peakgate::gbench

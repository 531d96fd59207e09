#pragma once

#include <string>
#include <vector>

#include "causes/explanation.h"
#include "core/results/result.h"
#include "diagnosis/finding.h"

// Puts what the search for causes has found into words.
namespace peakgate {

// Its text is printable.
ResultFinding Worded(const Finding& finding);
std::vector<ResultFinding> Worded(const Findings& findings);

// Where the time goes and what limits it there. `in_full` adds the instructions and the data.
std::vector<Detail> DescribeGap(const GapFacts& facts, bool in_full);

std::string DescribeStop(const StoppedStep& stop);

// The fix for a slowdown that the code has caused.
std::string SeeChangesSince(const std::string& commit);

// Tells more work from the same work done more slowly, and gives the counts that show it. Empty
// where nothing was counted on both sides.
std::string DescribeWork(const CountedWork& work);

// Each of these gives one a line, and not too many.
std::string DescribeChanges(const std::vector<Difference>& changes);
std::string DescribeKernelChanges(const std::vector<KernelChange>& changes, std::size_t most);
std::string CappedLines(std::vector<std::string> lines, std::size_t count, std::size_t most);

// "Gemm<128> now spills, with 32 registers where it had 60"
std::string Describe(const KernelChange& change);

// A sentence for each.
std::vector<std::string> Describe(const KernelUnknowns& unknowns);

}  // namespace peakgate

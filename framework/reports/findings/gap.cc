// Words for what keeps a workload from the hardware's limit.

#include <algorithm>
#include <cmath>

#include "machine/cpu/levels.h"
#include "reports/findings/parts.h"

namespace peakgate {
namespace {

// "2", "0.5"
std::string Roughly(double count) {
  return count >= 10 ? fmt::format("{:.0f}", count)
                     : fmt::format("{:g}", std::round(10 * count) / 10);
}

// "vdivps (norm.cc:12)"
std::string NameOf(const Culprit& culprit) {
  if (!culprit.source) return culprit.name;
  return fmt::format("{} ({}:{})", culprit.name, culprit.source->file.string(),
                     culprit.source->line);
}

std::string PlaceOf(const LoopFacts& loop) {
  if (!loop.source) return loop.function;
  const int first = loop.source->line;
  return fmt::format("{} ({}:{}{})", loop.function, loop.source->file.string(), first,
                     loop.last_line > first ? fmt::format("-{}", loop.last_line) : "");
}

std::string WidthOf(const InstructionMix& mix) {
  const bool is_scalar = mix.vector_bits == 0 || mix.scalar_float > mix.packed;
  return is_scalar ? "scalar" : fmt::format("{}-bit vectors", mix.vector_bits);
}

std::string DescribeMix(const InstructionMix& mix) {
  std::vector<std::string> parts;
  const auto add = [&](double count, const char* one, const char* several) {
    if (count >= 0.05)
      parts.push_back(fmt::format("{} {}", Roughly(count), Roughly(count) == "1" ? one : several));
  };
  add(mix.packed, "of vector arithmetic", "of vector arithmetic");
  add(mix.scalar_float, "of scalar floating point", "of scalar floating point");
  add(mix.loads, "load", "loads");
  add(mix.stores, "store", "stores");
  add(mix.branches - 2 * mix.calls, "branch", "branches");
  add(mix.calls, "call", "calls");
  return fmt::format("{} instructions an iteration, with {}", Roughly(mix.instructions),
                     ListInWords(parts));
}

std::string DescribeLimit(const LoopFacts& loop) {
  const LoopCycles& cycles = loop.cycles;
  const double all = cycles.All();
  std::string limit = "the number of its instructions";
  if (cycles.stores == all) limit = "its stores";
  if (cycles.loads == all) limit = "its loads";
  if (cycles.chain == all) limit = "instructions that wait for each other";
  if (cycles.slow_units == all) limit = loop.slow.name;
  if (cycles.streaming == all) limit = fmt::format("the bandwidth of {}", NameOf(loop.level));
  if (cycles.arithmetic > 0.9 * all) return "its arithmetic, which keeps the units busy";
  if (cycles.arithmetic < 0.05 * all || all < 1.05) return limit;
  return fmt::format("{}: about {} cycles an iteration, of which its arithmetic needs {}", limit,
                     Roughly(all), Roughly(cycles.arithmetic));
}

Words WordChain(const LoopFacts& loop) {
  const std::string cause = fmt::format(
      "Each iteration waits about {} cycles for the one before, mostly at {}; its work needs {}.",
      Roughly(loop.cycles.fast_chain), NameOf(loop.chain), Roughly(loop.cycles.Throughput()));
  if (loop.chain_loads) {
    return Say(
        cause,
        "Keep the running value in a local variable, or follow several pointers side by side.");
  }
  return Say(cause,
             loop.chain_is_sum
                 ? "Keep several partial sums, or let the compiler: #pragma omp simd reduction, "
                   "with -fopenmp-simd."
                 : "Work on several independent values side by side, such as 8 accumulators.");
}

Words WordCacheMisses(const LoopFacts& loop) {
  const std::string how =
      loop.stride == 0 ? "jumps around in"
                       : fmt::format("takes steps of {} through",
                                     FormatBytes(std::abs(static_cast<double>(loop.stride))));
  return Say(
      fmt::format("The access by {} {} {}, so it waits for {}.", NameOf(loop.cache_misses.culprit),
                  how, FormatBytes(loop.missed_bytes), NameOf(loop.missed_level)),
      loop.stride == 0
          ? "Make the data smaller or visit it in order, or prefetch it: __builtin_prefetch."
          : "Swap the loops so that the inner one walks along memory, work in tiles, or keep that "
            "field in an array of its own.");
}

Words WordLoop(FindingId id, const LoopFacts& loop) {
  if (id == FindingId::kDependencyChain) return WordChain(loop);
  if (id == FindingId::kCacheMisses) return WordCacheMisses(loop);
  if (id == FindingId::kSlowInstruction) {
    return Say(fmt::format("{} is slow, and makes an iteration take about {} cycles.",
                           NameOf(loop.slow), Roughly(loop.cycles.All())),
               loop.slow.name.starts_with("atomic")
                   ? "Use a plain variable where one thread owns it, or count locally and add once."
               : MatchesFilter(loop.slow.name, "*div*:*sqrt*")
                   ? "Move it out of the loop, multiply by a reciprocal, or use a shift or an "
                     "approximation."
                   : "Move it out of the loop, or do it once for many elements.");
  }
  if (id == FindingId::kBranchMisses) {
    const double count = loop.branch_misses.count;
    return Say(fmt::format("The CPU cannot predict {}, and guesses wrong {}.",
                           NameOf(loop.branch_misses.culprit),
                           count < 0.9 ? fmt::format("in {:.0f}% of the iterations", 100 * count)
                                       : "about once an iteration"),
               "Compute both sides and select one, or sort or group the data first.");
  }
  if (id == FindingId::kFalseSharing && loop.shares_variable) {
    return Say(fmt::format("Several threads keep writing one variable or lock, at {}, so its cache "
                           "line moves back and forth.",
                           NameOf(loop.shared_lines.culprit)),
               "Let each thread work on a copy of its own, and combine those at the end.");
  }
  if (id == FindingId::kFalseSharing) {
    return Say(
        fmt::format(
            "Several threads keep using different parts of one cache line that is written, at {}.",
            NameOf(loop.shared_lines.culprit)),
        "Give each thread's data a line of its own, with alignas(64), or keep it in a local "
        "variable.");
  }
  return Say(
      fmt::format("The loop in {} takes one element at a time, where a vector holds {}.",
                  PlaceOf(loop), Roughly(loop.lanes)),
      "Build with -O3 and the CPU's -march. A sum of floats also needs #pragma omp simd reduction. "
      "-fopt-info-vec-missed (GCC) or -Rpass-analysis=loop-vectorize (Clang) tells what else "
      "stands in the way.");
}

}  // namespace

Words WordGap(FindingId id, const cause::OfGap& cause) {
  const GapFacts& facts = cause.facts;
  if (id == FindingId::kDenormals) {
    return Say(fmt::format("It computes with denormal numbers: with those flushed to zero, it ran "
                           "{} times as fast.",
                           Roughly(facts.flushed_speedup)),
               "Keep tiny values out of the data, or flush them in each thread: "
               "_mm_setcsr(_mm_getcsr() | 0x8040).");
  }
  Words words =
      id != FindingId::kPageFaults
          ? WordLoop(id, facts.loop.value())
          : Say(fmt::format(
                    "A call touches fresh memory: its {} page faults take about {} of the time.",
                    Roughly(facts.page_faults), FormatShare(std::min(facts.fault_share, 0.95))),
                "Allocate the buffer once, and use it again in each call.");
  words.cause.push_back(
      fmt::format("Without that, it might be {} times as fast.", Roughly(cause.gain)));
  return words;
}

std::vector<Detail> DescribeGap(const GapFacts& facts, bool in_full) {
  std::vector<Detail> details;
  const auto add = [&](const char* label, const std::string& text) {
    details.push_back({label, Printable(text)});
  };
  const std::optional<LoopFacts>& loop = facts.loop;
  // Unless they say no more than the loop's line.
  std::vector<std::string> hot;
  for (const auto& [function, share] : facts.functions) {
    const bool is_of_loop =
        loop && (function == loop->function || function.ends_with(" in " + loop->function)) &&
        share < 1.5 * loop->time_share;
    if (share >= 0.15 && !is_of_loop)
      hot.push_back(Printable(fmt::format("{}: {} of the time", function, FormatShare(share))));
  }
  if (!hot.empty()) details.push_back({"hot", Join(hot, "\n")});
  const bool is_elsewhere = facts.asleep_share > 0.5 || facts.kernel_share > 0.5;
  if (is_elsewhere) {
    add("limit",
        facts.asleep_share > 0.5
            ? fmt::format("waiting: it sleeps for {} of the time", FormatShare(facts.asleep_share))
            : fmt::format("the operating system, which takes about {:.0f}% of the time",
                          100 * facts.kernel_share));
  } else if (!loop && in_full) {
    add("note",
        "No loop was examined: none stands out, too few samples fell into the timed part, or it "
        "cannot be single-stepped here.");
  }
  if (!loop || is_elsewhere) return details;
  const bool has_data = loop->data_bytes > 0;
  add("hot loop",
      fmt::format("{}: {} of the time, {}{}", PlaceOf(*loop), FormatShare(loop->time_share),
                  WidthOf(loop->mix),
                  has_data && !in_full ? fmt::format(", data in {}", NameOf(loop->level)) : ""));
  if (in_full) {
    add("mix", DescribeMix(loop->mix));
    add("data", has_data ? fmt::format("it ranges over {}, which lies in {}",
                                       FormatBytes(loop->data_bytes), NameOf(loop->level))
                         : "in registers");
  }
  add("limit", DescribeLimit(*loop));
  if (loop->mix.spills > std::max(0.2, 0.25 * loop->mix.packed)) {
    add("hint",
        fmt::format("It keeps its vectors on the stack, and stores {} there in an iteration. "
                    "Registers can hold "
                    "them only if they are few, and the loops over them are unrolled, as with -O3.",
                    Roughly(loop->mix.spills)));
  }
  if (!facts.bandwidth_probe.empty() && facts.roof_share < 0.75 &&
      loop->cycles.streaming == loop->cycles.All()) {
    add("hint", fmt::format("The peak is that of {}. Non-temporal stores save reading the output "
                            "first, and several "
                            "streams side by side keep more misses in flight.",
                            facts.bandwidth_probe));
  }
  if (!loop->source && loop->is_own && !loop->function.starts_with("std::"))
    add("hint", kBuildWithLines);
  return details;
}

}  // namespace peakgate

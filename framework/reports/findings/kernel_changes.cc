#include "core/system/encoding.h"
#include "reports/findings/parts.h"

namespace peakgate {
namespace {

std::string WithRegisters(const KernelFigures& before, const KernelFigures& after) {
  const std::string count = FormatCount(after.registers, "register");
  return after.registers == before.registers
             ? fmt::format("with {} as before", count)
             : fmt::format("with {} where it had {}", count, before.registers);
}

std::string MoreSpills(const KernelFigures& before, const KernelFigures& after) {
  if (!before.spills || !after.spills) {
    return fmt::format("{}, {}: its stack has {} bytes where it had {}",
                       before.stack_bytes == 0 ? "now spills" : "spills more",
                       WithRegisters(before, after), after.stack_bytes, before.stack_bytes);
  }
  if (before.spills->Weight() == 0) {
    return fmt::format("now spills, {}: {}", WithRegisters(before, after), Describe(*after.spills));
  }
  return fmt::format("spills more, {}: {}; before, {}", WithRegisters(before, after),
                     Describe(*after.spills), Describe(*before.spills));
}

std::string NewInLocalMemory(const KernelChange& change) {
  const KernelFigures& after = change.after;
  const std::string stack = fmt::format("its stack has {} bytes", after.stack_bytes);
  if (change.kind == KernelChange::Kind::kArrayInMemory) {
    return "is a new instance of its template, and keeps an array in local memory: " + stack;
  }
  return fmt::format("is a new instance of its template, and spills, with {}: {}",
                     FormatCount(after.registers, "register"),
                     after.spills ? Describe(*after.spills) : stack);
}

std::string OccupancyInWords(const KernelFigures& figures) {
  return figures.occupancy ? FormatShare(*figures.occupancy) : "?";
}

std::string LessOccupancy(const KernelFigures& before, const KernelFigures& after) {
  std::string text = fmt::format(
      "falls from {} to {} occupancy in blocks of {} threads, {}", OccupancyInWords(before),
      OccupancyInWords(after), after.block_threads > 0 ? after.block_threads : before.block_threads,
      WithRegisters(before, after));
  if (after.shared_bytes != before.shared_bytes) {
    text += fmt::format(", and {} bytes of shared memory where it had {}", after.shared_bytes,
                        before.shared_bytes);
  }
  if (before.spills && after.spills && after.spills->Weight() < before.spills->Weight()) {
    text += ", though it spills less";
  }
  return text;
}

std::string OtherChanges(const KernelFigures& before, const KernelFigures& after) {
  std::vector<std::string> parts;
  const auto add = [&](const char* what, const auto& was, const auto& is) {
    if (was != is) parts.push_back(fmt::format("{} {} to {}", what, was, is));
  };
  add("target", before.target, after.target);
  add("registers", before.registers, after.registers);
  add("stack bytes", before.stack_bytes, after.stack_bytes);
  if (before.spills && after.spills)
    add("spills", Describe(*before.spills), Describe(*after.spills));
  add("shared bytes", before.shared_bytes, after.shared_bytes);
  add("launch bounds", before.block_threads, after.block_threads);
  add("occupancy", OccupancyInWords(before), OccupancyInWords(after));
  add("code bytes", before.code_bytes, after.code_bytes);
  if (before.for_debugging && !after.for_debugging) parts.emplace_back("no longer built with -G");
  return parts.empty() ? "changed" : "changed: " + Join(parts, "; ");
}

std::string WhatBefell(const KernelChange& change) {
  using Kind = KernelChange::Kind;
  if (change.is_new_instance) return NewInLocalMemory(change);
  const std::string spills = change.after.spills ? ", and spills" : "";
  switch (change.kind) {
    case Kind::kBuiltForDebugging:
      return "is now built with -G";
    case Kind::kLostArchitecture:
      return "lost its native code";
    case Kind::kSpills:
      return MoreSpills(change.before, change.after);
    case Kind::kArrayInMemory:
      return fmt::format("keeps {} in local memory: its stack has {} bytes where it had {}",
                         change.before.stack_bytes == 0 ? "an array" : "more",
                         change.after.stack_bytes, change.before.stack_bytes);
    case Kind::kLostOccupancy:
      return LessOccupancy(change.before, change.after);
    case Kind::kOtherPtx:
      return change.old_name.empty() ? "has other PTX" : "is new";
    case Kind::kLostTarget:
      return "lost a target";
    case Kind::kGone:
      return "is gone";
    case Kind::kNewTarget:
      return "has a new target" + spills;
    case Kind::kNew:
      return "is new" + spills;
    case Kind::kChanged:
      break;
  }
  if (change.before != change.after) return OtherChanges(change.before, change.after);
  return change.old_name.empty() ? "has other code of the same size" : "has the same figures";
}

const char* FixForKernels(KernelChange::Kind kind) {
  using Kind = KernelChange::Kind;
  switch (kind) {
    case Kind::kBuiltForDebugging:
      return "Drop -G. For line numbers in a profiler, -lineinfo costs no speed.";
    case Kind::kLostArchitecture:
      return "Put the architecture back into CMAKE_CUDA_ARCHITECTURES or CMAKE_HIP_ARCHITECTURES "
             "or, for peakgate_add_gpu_library, into ARCHITECTURES or PEAKGATE_*_ARCHITECTURES.";
    case Kind::kSpills:
      return "Lower the register pressure, as with a smaller tile or less unrolling, or allow more "
             "registers in __launch_bounds__ or -maxrregcount.";
    case Kind::kArrayInMemory:
      return "An array stays in registers only while it is small, every index is a constant once "
             "the loops are unrolled, and its address goes to no function that is not inlined.";
    case Kind::kLostOccupancy:
      return "Use fewer registers or less shared memory, or give __launch_bounds__ a second "
             "argument.";
    default:
      return "Check which of these kernels the workload launches, and start there.";
  }
}

std::string ClippedKernelName(const std::string& name) {
  constexpr std::size_t kMostNameBytes = 300;
  return fmt::format("{}{}", ClipUtf8(name, kMostNameBytes),
                     name.size() > kMostNameBytes ? "..." : "");
}

}  // namespace

std::string Describe(const KernelChange& change) {
  const std::string place =
      change.old_name.empty() ? "" : ", in place of " + ClippedKernelName(change.old_name) + ",";
  return fmt::format("{}{} {}", ClippedKernelName(change.name), place, WhatBefell(change));
}

std::string DescribeKernelChanges(const std::vector<KernelChange>& changes, std::size_t most) {
  std::vector<std::string> lines;
  for (const KernelChange& change : changes) {
    if (lines.size() == most) {
      lines.push_back(fmt::format("and {} more", changes.size() - most));
      break;
    }
    lines.push_back(fmt::format("{} ({})", Describe(change), Join(change.targets, ", ")));
  }
  return Join(lines, "\n");
}

Words WordKernels(const cause::ChangedKernels& cause) {
  constexpr std::size_t kMostLines = 8;
  return {Split(DescribeKernelChanges(cause.changes, kMostLines), '\n'),
          {FixForKernels(cause.changes.front().kind)}};
}

std::vector<std::string> Describe(const KernelUnknowns& unknowns) {
  std::vector<std::string> notes;
  if (unknowns.only_ptx > 0) {
    notes.push_back(fmt::format(
        "For {} there is only PTX. Registers, spills and occupancy are not in the binary: the "
        "driver decides them.",
        FormatCount(unknowns.only_ptx, "kernel")));
  }
  if (unknowns.without_spills > 0) {
    notes.push_back(fmt::format(
        "For {} with a stack, spills are not in the binary: CUDA marks them from 12.6 on. A stack "
        "that grows at the register limit counts as a spill.",
        FormatCount(unknowns.without_spills, "kernel")));
  }
  if (const std::set<std::string>& targets = unknowns.targets_without_limits; !targets.empty()) {
    notes.push_back(fmt::format("peakgate does not know what limits occupancy on {}.",
                                ListInWords({targets.begin(), targets.end()})));
  }
  if (unknowns.has_unfinished_code) {
    notes.emplace_back(
        "Some code is compiled only when it is linked or loaded, and is not listed.");
  }
  return notes;
}

}  // namespace peakgate

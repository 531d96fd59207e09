// The workers of a WorkerSubject that count, and are never timed.

#include <algorithm>
#include <array>
#include "core/system/paths.h"
#include "core/system/text.h"
#include "elf/elf_file.h"
#include "elf/libraries.h"
#include "subjects/copied_side.h"
#include "subjects/gtest/callgrind.h"
#include "subjects/gtest/worker_subject.h"
#include "subjects/suite_command.h"

namespace peakgate {
namespace {

bool MetUnknownInstruction(const WorkerFault& fault) {
  return fault.output().find("nrecognised instruction") != std::string::npos ||
         fault.output().find("unhandled instruction") != std::string::npos ||
         fault.clause().find("Illegal instruction") != std::string::npos;
}

std::string WhyValgrindFailed(const WorkerFault& fault) {
  if (MetUnknownInstruction(fault))
    return "Valgrind does not know one of its instructions, as with AVX-512";
  if (fault.output().find("debuginfo reader") != std::string::npos) {
    return "Valgrind cannot read the debug information of a library that is loaded by its path; "
           "build that with -gdwarf-4, or install Valgrind 3.20 or later";
  }
  const std::vector<std::string> lines = Split(fault.output(), '\n');
  return fmt::format("under Valgrind it {}{}", fault.clause(),
                     lines.empty() ? "" : fmt::format(" ({})", lines.back()));
}

// Calls of an allocator's own functions pass no hook where it is linked into the caller's file.
std::string WhyAllocatorIsHidden(const std::vector<fs::path>& files) {
  constexpr std::array<std::string_view, 6> kFunctions = {
      "mi_malloc", "mallocx", "je_malloc", "scalable_malloc", "tc_malloc", "rpmalloc"};
  for (const fs::path& file : files) {
    const std::optional<ElfFile> elf = ElfFile::TryOpen(file);
    if (!elf) continue;
    for (const ElfSymbol& symbol : elf->Symbols()) {
      if (symbol.is_defined && (elf->is_program() || !symbol.is_global) &&
          std::count(kFunctions.begin(), kFunctions.end(), symbol.name) > 0) {
        return fmt::format("{} has its own {}; link that allocator as a shared library",
                           file.filename().string(), symbol.name);
      }
    }
  }
  return "";
}

bool HasValgrind(const Side& side) try {
  FindProgram({{"valgrind"}, {}, side.command.variables});
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace

WorkerSubject::Counted WorkerSubject::CountOnce(const Side& side, const CountOrder& order) {
  const std::unique_ptr<Worker> worker = WorkersOf(side)({.key = plan_.key, .count = order});
  const Ready& ready = worker->ready();
  Counted counted{ObservationOf(ready), ready.counts.value()};
  if (!counted.counts.trace.empty()) counted.trace = DecodeTrace(counted.counts.trace);
  for (std::vector<std::string>* files :
       {&counted.seen.libraries.linked, &counted.seen.libraries.opened}) {
    std::erase_if(*files, [](const fs::path& file) {
      return MatchesFilter(file.filename().native(), "libpeakgate_heap.*:vgpreload_*");
    });
  }
  return counted;
}

WorkerSubject::Counted WorkerSubject::CountHeapUse(Side side, const CountOrder& order) {
  if (!fair_start_.HookAllocator(side))
    return {.counts = {.why_not = "libpeakgate_heap.so is missing; install peakgate again"}};
  Counted counted = CountOnce(side, order);
  if (!counted.counts.why_not.empty()) return counted;
  std::vector<fs::path> own_files = AllOf(counted.seen.libraries);
  std::erase_if(own_files, [&](const fs::path& file) {
    return !BelongsToProject(file, side.old_program ? side.old_program->suite : project_->suite);
  });
  own_files.emplace_back(side.command.arguments.front());
  if (std::string why = WhyAllocatorIsHidden(own_files); !why.empty())
    counted.counts = {.why_not = std::move(why)};
  return counted;
}

WorkerSubject::Counted WorkerSubject::CountUnderValgrind(Side side, const CountOrder& order) {
  const LoadedLibraries& loaded = natively_run_.at(side.command.arguments.front());
  const std::vector<fs::path> libraries = AllOf(loaded);
  std::vector<fs::path> files = libraries;
  files.emplace_back(side.command.arguments.front());
  if (!copies_) copies_.emplace();
  const std::map<fs::path, fs::path> copies = CopiesWithoutDwarf5(files, copies_->path());
  if (!copies.empty()) side = WithCopies(side, copies, libraries);
  const TemporaryFolder folder;
  launcher_ = CallgrindLauncher(folder.path());
  Counted counted;
  try {
    counted = CountOnce(side, order);
  } catch (const WorkerFault& fault) {
    counted.counts.why_not = WhyValgrindFailed(fault);
    counted.counts.lacks_hardware = MetUnknownInstruction(fault);
  } catch (...) {
    launcher_.clear();
    throw;
  }
  launcher_.clear();
  if (!counted.counts.why_not.empty()) return counted;
  SimulatedCounts simulated = ReadCallgrindCounts(folder.path());
  counted.counts.instructions = simulated.instructions / order.calls;
  counted.repeats = simulated.repeats / order.calls;
  // Valgrind names a file by its real path.
  std::map<fs::path, fs::path> names = NamesByRealPath(counted.seen.libraries);
  for (const auto& [original, copy] : copies) names[RealPath(copy)] = original;
  counted.seen.libraries = loaded;
  for (std::string& file : simulated.trace.files) {
    if (names.contains(file)) file = names.at(file);
  }
  counted.trace = std::move(simulated.trace);
  return counted;
}

WorkerSubject::Counted WorkerSubject::Count(Side side, CountOrder order, bool may_simulate) {
  next_servers_.clear();
  if (order.metric == Metric::kFirstCallTime) return CountOnce(side, order);
  if (order.metric != Metric::kInstructions) return CountHeapUse(std::move(side), order);
  // A thread that spins while it waits runs as many instructions as it gets time for.
  side.command.variables["OMP_WAIT_POLICY"] = "passive";
  side.command.variables["KMP_BLOCKTIME"] = "0";
  side.command.variables["OPENBLAS_THREAD_TIMEOUT"] = "4";
  // The first run of each side is native: it shows a fault as the side's own, and not as
  // Valgrind's.
  Counted counted;
  const std::string& program = side.command.arguments.front();
  if (!natively_run_.contains(program) || !Simulates() || order.calls == 0) {
    counted = CountOnce(side, order);
    natively_run_[program] = counted.seen.libraries;
    if (why_no_counter_.empty()) why_no_counter_ = counted.counts.why_not;
    // Only Valgrind tells where the instructions are.
    if (counted.counts.calls == 0 || (why_no_counter_.empty() && !order.traces)) return counted;
    order.calls = counted.counts.calls;
  }
  if (may_simulate && HasValgrind(side)) {
    counted = CountUnderValgrind(side, order);
  } else {
    counted.counts.why_not = "Valgrind is not installed; install it";
  }
  if (!counted.counts.why_not.empty() && !why_no_counter_.empty()) {
    counted.counts.instructions.reset();
    counted.counts.why_not = fmt::format("{}, and {}", why_no_counter_, counted.counts.why_not);
  }
  return counted;
}

Counts WorkerSubject::CountInstructions() {
  constexpr double kRepeatsLikeAnInstruction = 16;
  if (profile().on_device) return {.why_not = "it runs on a GPU"};
  // A CPU counts a repeated string instruction once, and Valgrind takes very long for it.
  Side side = Today();
  std::string& tunables = side.command.variables["GLIBC_TUNABLES"];
  tunables +=
      fmt::format("{0}glibc.cpu.x86_rep_movsb_threshold={1}:glibc.cpu.x86_rep_stosb_threshold={1}",
                  tunables.empty() ? "" : ":", 1 << 30);
  Counted counted = Count(side, {.metric = Metric::kInstructions});
  if (counted.counts.instructions)
    *counted.counts.instructions += counted.repeats / kRepeatsLikeAnInstruction;
  return counted.counts;
}

std::pair<WorkCounts, WorkCounts> WorkerSubject::CountWork(const Side& old_side,
                                                           const Budget& budget) {
  const Seconds start = plan_.set_up_time + 3 * profile().cost;
  if (profile().on_device || !budget.Allows(16 * start)) return {};
  const bool may_simulate = start < Seconds(0.05) && budget.Allows(Seconds(8));
  std::pair sides(old_side, Today());
  MakeAlike(sides.first, sides.second);

  CountOrder heap{.metric = Metric::kAllocations};
  CountOrder instructions{.metric = Metric::kInstructions};
  const auto count = [&](const Side& side) {
    const Counts of_heap = Count(side, heap).counts;
    const Counts of_cpu = Count(side, instructions, may_simulate).counts;
    heap.calls = of_heap.calls;
    instructions.calls = of_cpu.calls;
    return WorkCounts{.instructions = of_cpu.instructions,
                      .allocations = of_heap.allocations,
                      .allocated_bytes = of_heap.allocated_bytes,
                      .page_faults = of_heap.page_faults};
  };
  const WorkCounts before = count(sides.first);
  const bool simulated = Simulates();
  const WorkCounts after = count(sides.second);
  return {simulated == Simulates() ? before : count(sides.first), after};
}

}  // namespace peakgate

#include "diagnosis/kernels/kernel_changes.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "diagnosis/kernels/kernel_pairs.h"

namespace peakgate {
namespace {

using ChangeKind = KernelChange::Kind;
using PairFate = KernelPair::Fate;

bool SpillsMore(const Kernel& before, const Kernel& after) {
  if (before.spills && after.spills) return after.spills->Weight() > before.spills->Weight();
  // The stack also holds arrays. But it is spills that grow when the registers have run out.
  const bool has_spills = after.spills ? after.spills->Weight() > 0 : after.at_register_limit;
  return has_spills && after.stack_bytes > before.stack_bytes;
}

int OwnStackBytes(const Kernel& kernel) {
  return std::max(kernel.stack_bytes - kernel.library_stack_bytes, 0);
}

// At least this much of the stack holds no spills. A frame with spills is also padded.
int ArrayBytes(const Kernel& kernel) {
  constexpr int kRegisterBytes = 4;
  constexpr int kMostPadding = 16;
  const Spills spills = kernel.spills.value_or(Spills());
  const int spilled = spills.stored_bytes + kRegisterBytes * spills.vector_registers;
  return std::max(OwnStackBytes(kernel) - spilled - (spills.Weight() > 0 ? kMostPadding : 0), 0);
}

// An array that was in local memory already may grow: no more instructions then read it.
bool MovesArrayToMemory(const Kernel& before, const Kernel& after) {
  const bool has_more_stack =
      after.stack_bytes > before.stack_bytes && OwnStackBytes(after) > OwnStackBytes(before);
  const bool has_more_arrays = ArrayBytes(after) > ArrayBytes(before);
  const bool had_no_loads = before.array_loads == 0;
  // An array may also be read through a pointer.
  if (after.array_loads <= before.array_loads)
    return had_no_loads && has_more_stack && has_more_arrays;
  // It may take the place of spills.
  if (!has_more_stack) return had_no_loads && has_more_arrays;
  // Trigonometry also reads the stack, so beside spills it would look like an array.
  return has_more_arrays || after.library_stack_bytes == 0;
}

// A side without launch bounds is taken to be launched as the other one is.
std::optional<double> OccupancyBeside(const Kernel& kernel, const Kernel& other) {
  return OccupancyOf(kernel, kernel.block_threads > 0 ? kernel.block_threads : other.block_threads);
}

bool LosesOccupancy(const Kernel& before, const Kernel& after) {
  const std::optional<double> was = OccupancyBeside(before, after);
  const std::optional<double> is = OccupancyBeside(after, before);
  return (before.block_threads > 0 || after.block_threads > 0) && was && is && *is < *was;
}

KernelFigures FiguresFor(ChangeKind kind, const Kernel& kernel, const Kernel& other) {
  KernelFigures figures{.registers = kernel.needs.registers, .spills = kernel.spills};
  if (kind == ChangeKind::kChanged || kind == ChangeKind::kArrayInMemory || !kernel.spills ||
      !other.spills) {
    figures.stack_bytes = kernel.stack_bytes;
  }
  if (kind == ChangeKind::kSpills || kind == ChangeKind::kArrayInMemory) return figures;
  figures.shared_bytes = kernel.needs.shared_bytes;
  figures.block_threads = kernel.block_threads;
  figures.occupancy = OccupancyBeside(kernel, other);
  if (kind == ChangeKind::kLostOccupancy) return figures;
  if (kernel.target != other.target) figures.target = kernel.target;
  if (kernel.code_bytes != other.code_bytes) figures.code_bytes = kernel.code_bytes;
  figures.for_debugging = kernel.for_debugging;
  return figures;
}

ChangeKind KindOfChange(const KernelPair& pair) {
  const Kernel& before = *pair.before.code;
  const Kernel& after = *pair.after.code;
  if (SpillsMore(before, after)) return ChangeKind::kSpills;
  if (MovesArrayToMemory(before, after)) return ChangeKind::kArrayInMemory;
  // Other work may well need more registers, but local memory is slow for any.
  return pair.fate == PairFate::kChanged && LosesOccupancy(before, after)
             ? ChangeKind::kLostOccupancy
             : ChangeKind::kChanged;
}

class KernelComparison {
 public:
  KernelComparison(const KernelList& before, const KernelList& after) {
    for (const Kernel& kernel : before.kernels) was_for_debugging_ |= kernel.for_debugging;
    for (const Kernel& kernel : after.kernels) {
      architectures_.insert(ArchitectureOf(kernel));
      if (kernel.form != Kernel::Form::kPtx) native_symbols_.insert(kernel.symbol);
    }
    for (const KernelPair& pair : PairKernels(before, after)) {
      if (pair.after.code == nullptr) {
        NoteMissing(pair);
      } else if (pair.fate == PairFate::kChanged || pair.fate == PairFate::kReplaced) {
        ComparePair(pair);
      } else {
        NoteAdded(pair);
      }
    }
  }

  std::vector<KernelChange> Changes() const {
    std::vector<KernelChange> changes;
    changes.reserve(targets_.size());
    for (const auto& [change, targets] : targets_) {
      changes.push_back(change);
      changes.back().targets.assign(targets.begin(), targets.end());
    }
    return changes;
  }

 private:
  struct InOrderOfKind {
    bool operator()(const KernelChange& a, const KernelChange& b) const {
      return std::tie(a.kind, a.name, a.old_name, a.is_new_instance, a.before, a.after) <
             std::tie(b.kind, b.name, b.old_name, b.is_new_instance, b.before, b.after);
    }
  };

  void Add(const NamedKernel& kernel, KernelChange change) {
    change.name = kernel.name;
    targets_[change].insert(kernel.code->target);
  }

  void ComparePair(const KernelPair& pair) {
    const Kernel& before = *pair.before.code;
    const Kernel& after = *pair.after.code;
    KernelChange change{.old_name = pair.before.name == pair.after.name ? "" : pair.before.name};
    if (after.for_debugging && !before.for_debugging) {
      change.kind = ChangeKind::kBuiltForDebugging;
    } else if (after.form == Kernel::Form::kPtx) {
      // The machine code tells more, and PTX also holds line numbers.
      if (native_symbols_.contains(after.symbol)) return;
      change.kind = ChangeKind::kOtherPtx;
    } else {
      change.kind = KindOfChange(pair);
      change.before = FiguresFor(change.kind, before, after);
      change.after = FiguresFor(change.kind, after, before);
    }
    Add(pair.after, change);
  }

  void NoteMissing(const KernelPair& pair) {
    const Kernel& before = *pair.before.code;
    const bool is_kept = pair.fate == PairFate::kLostTarget;
    // Where the whole file lacks the architecture, a new name must not hide that.
    const bool is_lost = before.form == Kernel::Form::kNative &&
                         (is_kept || !architectures_.contains(ArchitectureOf(before)));
    if (is_lost) return Add(pair.before, {.kind = ChangeKind::kLostArchitecture});
    Add(pair.before, {.kind = is_kept ? ChangeKind::kLostTarget : ChangeKind::kGone});
  }

  void NoteAdded(const KernelPair& pair) {
    const Kernel& after = *pair.after.code;
    if (after.for_debugging && !was_for_debugging_)
      return Add(pair.after, {.kind = ChangeKind::kBuiltForDebugging});
    if (pair.fate == PairFate::kNewInstance) {
      const Kernel nothing{.spills = Spills()};
      const bool spills = SpillsMore(nothing, after);
      const Kernel* sibling = pair.before.code;
      if (spills || (sibling != nullptr && ArrayBytes(*sibling) == 0 &&
                     MovesArrayToMemory(*sibling, after))) {
        const ChangeKind kind = spills ? ChangeKind::kSpills : ChangeKind::kArrayInMemory;
        return Add(
            pair.after,
            {.kind = kind, .is_new_instance = true, .after = FiguresFor(kind, after, nothing)});
      }
    }
    KernelChange change{.kind = pair.fate == PairFate::kNewTarget ? ChangeKind::kNewTarget
                                                                  : ChangeKind::kNew};
    if (after.spills.value_or(Spills()).Weight() > 0) change.after.spills = after.spills;
    Add(pair.after, change);
  }

  bool was_for_debugging_ = false;
  // Of the new side.
  std::set<std::string> architectures_;
  std::set<std::string_view> native_symbols_;
  std::map<KernelChange, std::set<std::string>, InOrderOfKind> targets_;
};

}  // namespace

std::vector<KernelChange> CompareKernels(const KernelList& before, const KernelList& after) {
  return KernelComparison(before, after).Changes();
}

KernelUnknowns UnknownsOf(const KernelList& list) {
  std::set<std::string_view> only_ptx;
  std::set<std::string_view> without_spills;
  std::set<std::string> without_limits;
  for (const Kernel& kernel : list.kernels) {
    if (kernel.form == Kernel::Form::kPtx) only_ptx.insert(kernel.symbol);
  }
  for (const Kernel& kernel : list.kernels) {
    if (kernel.form != Kernel::Form::kNative) continue;
    only_ptx.erase(kernel.symbol);
    if (!kernel.spills) without_spills.insert(kernel.symbol);
    if (!OccupancyOf(kernel, 1)) without_limits.insert(kernel.target);
  }
  return {std::ssize(only_ptx), std::ssize(without_spills), without_limits,
          list.has_unfinished_code};
}

}  // namespace peakgate

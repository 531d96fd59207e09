#include "sides/tree/tree_lease.h"

#include "sides/tree/inventory.h"

namespace peakgate {

TreeLease::TreeLease(const OldProgram& program, Progress progress)
    : program_(&program),
      progress_(std::move(progress)),
      lock_(HoldEntry(program.entry, progress_)) {
  Restore(/*everything=*/false);
}

TreeLease::~TreeLease() {
  try {
    if (is_unchanged_ && IsTreeLarge(program_->entry))
      MarkTreeClean(program_->entry, program_->run_id);
    RestoreTree(program_->entry, program_->run_id);
  } catch (const std::exception&) {
    // It is still marked as in use, so the next comparison restores it.
  }
}

void TreeLease::Restore(bool everything) {
  if (everything || !RestoreTree(program_->entry, program_->run_id))
    program_->restore(everything, progress_);
  MarkTreeInUse(program_->entry);
}

Guard GuardFor(const OldProgram& program, const Repository* repository) {
  Guard guard = GuardOver(program.today, repository, program.entry);
  guard.exempt.push_back(program.entry.parent_path().parent_path() / kSnapshotsFolder);
  if (program.snapshot) {
    const Checkout& recorded = program.snapshot->recorded;
    guard.kept.insert(guard.kept.end(), {recorded.root, recorded.project, recorded.build});
    guard.stops_when_blind = true;
  }
  guard.tree = program.tree.base;
  guard.originals = OriginalsOf(program.entry);
  return guard;
}

}  // namespace peakgate

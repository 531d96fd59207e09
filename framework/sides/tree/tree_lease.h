#pragma once

#include <memory>

#include "sides/tree/old_program.h"

namespace peakgate {

// Has an old program's tree to itself, as it was built, and restores it when it goes.
class TreeLease {
 public:
  // The program must outlive it. Throws Error.
  TreeLease(const OldProgram& program, Progress progress);
  TreeLease(const TreeLease&) = delete;
  TreeLease& operator=(const TreeLease&) = delete;
  ~TreeLease();

  // See OldProgram::restore.
  void Restore(bool everything);
  // Spares a large tree the search for changes.
  void set_is_unchanged(bool is_unchanged) { is_unchanged_ = is_unchanged; }

 private:
  const OldProgram* program_;
  Progress progress_;
  std::shared_ptr<FileLock> lock_;
  bool is_unchanged_ = false;
};

// For a traced run of the program: it keeps the user's files, and saves the tree's.
Guard GuardFor(const OldProgram& program, const Repository* repository);

}  // namespace peakgate

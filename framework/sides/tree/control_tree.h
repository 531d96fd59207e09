#pragma once

#include "observe/tracer/file_use.h"
#include "sides/tree/old_program.h"

namespace peakgate {

// A copy of what an old program used of its tree, as near as it can be put to where today's is: in
// peakgate's own part of the build folder. It shows what the place alone does to the time.
class ControlTree {
 public:
  // The program must outlive it. Throws where the build folder cannot be written.
  ControlTree(const OldProgram& program, const FileUse& run);

  const fs::path& folder() const { return folder_.path(); }
  // The old program's command, to run in the copy.
  Command Move(Command command) const;

 private:
  const OldProgram* program_;
  TemporaryFolder folder_;
};

}  // namespace peakgate

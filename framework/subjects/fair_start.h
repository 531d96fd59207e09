#pragma once

#include <memory>
#include <random>

#include "subjects/subject.h"

namespace peakgate {

// Whatever differs between the sides and is not the code under test is made equal, or drawn afresh
// for each process. Otherwise it is a constant bias, which more pairs only make surer. It must
// outlive the commands that it has changed.
class FairStart {
 public:
  // Both get as many folders to search for libraries, and the preloaded library if one needs it.
  void MakeAlike(Side& a, Side& b);
  // Makes `command` that of one new process, which the tracer follows unless it is null.
  void Prepare(Command& command, const Tracer* tracer = nullptr);

  // Each is false where its library is missing.
  bool AddPreloadLibrary(Command& command);
  bool HookAllocator(Side& side);

 private:
  const fs::path& Scratch();
  bool AddLibrary(const char* name, Command& command);

  std::shared_ptr<const TemporaryFolder> scratch_;
  std::mt19937 random_{std::random_device{}()};
};

}  // namespace peakgate

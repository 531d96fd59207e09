#pragma once

#include <optional>
#include <string>

#include "core/system/descendants.h"
#include "observe/tracer/tracer.h"
#include "sides/tree/old_program.h"

namespace peakgate {

// Whether ctest sets something up for the suite's tests, such as a server.
bool NeedsFixtures(const Suite& suite);

// The ctest fixtures of an old tree. Whatever they start ends with this object.
class Fixtures {
 public:
  // The program must outlive it. `variables` are those of its side.
  Fixtures(const OldProgram& program, Variables variables);

  // Each takes a tracer, or null. SetUp returns what ctest printed if one failed.
  std::optional<std::string> SetUp(const Tracer* tracer) const;
  void CleanUp(const Tracer* tracer) const;

 private:
  std::optional<std::string> RunCtest(const char* left_out, const Tracer* tracer) const;

  const OldProgram* program_;
  Variables variables_;
  TemporaryFolder folder_;
  Descendants descendants_;
};

}  // namespace peakgate

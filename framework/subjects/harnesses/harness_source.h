#pragma once

#include <string>
#include <vector>

#include "observe/tracer/file_use.h"
#include "subjects/command/figure.h"
#include "subjects/harness_files/readers.h"

namespace peakgate {

// A C++ harness whose one run measures many benchmarks. Each is a row of a command.
class HarnessSource : public FigureSource {
 public:
  using Reader = gbench::BenchmarkFile (*)(std::string_view bytes, const std::string& name);

  // With a `file_flag`, the results are in the file that follows it, and otherwise in the output.
  // Only the benchmarks whose names have the `prefix` are rows, and they lose it.
  explicit HarnessSource(Reader read, std::string file_flag = "", std::string prefix = "");

  void Prepare(Command& command) const override;
  RunFigures Read(std::string_view output) const override;
  bool WritesFile() const override { return !file_flag_.empty(); }

 protected:
  // Of the run that this thread has prepared.
  fs::path File() const;

 private:
  Reader read_;
  std::string file_flag_;
  std::string prefix_;
  // Under that name, the tracer takes nothing in it for a file that both sides use.
  TemporaryFolder folder_{TemporaryFilesFolder(), kBytecodeFolder};
};

}  // namespace peakgate

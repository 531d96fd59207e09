#pragma once

#include <optional>
#include <string>
#include "core/system/file_lock.h"
#include "protocol/conversation.h"
#include "runner/session/judge.h"

namespace peakgate {

// The tool's end of the conversation with one test program.
class Session final : public Conversation {
 public:
  // It gives this process the test's variables and folder. `shared` must outlive it.
  Session(Descriptor socket, SharedByTests& shared)
      : Conversation(std::move(socket)), judge_(program_, shared) {}

 private:
  // What is held while the program runs Measure.
  struct Measuring {
    std::optional<FileLock> lock;
    std::vector<Device*> devices;
    std::optional<LoadWatch> watch;
    std::optional<RunningMark> mark;
  };

  std::string Handle(const std::string& type, const std::string& line) override;
  Thrown Caught() override;
  GpuAnswer Answer(const GpuQuestion& question);
  MeasureAnswer Answer(const MeasureStep& step);

  TestProgram program_{*this};
  Judge judge_;
  std::optional<Measuring> measuring_;
};

}  // namespace peakgate

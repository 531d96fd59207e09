#pragma once

#include <string>
#include <utility>
#include "core/system/error.h"
#include "sides/tree/old_program.h"

namespace peakgate {

// A worker crashed, hung, threw or never reached its workload. The text says which side.
class WorkerFault : public Error {
 public:
  enum class Kind { kDied, kLacksWorkload, kSetUpFailed };

  WorkerFault(Kind kind, const std::string& side, const std::string& text, std::string output)
      : Error("the {} side {}", side, text),
        kind_(kind),
        side_(side),
        clause_(text),
        output_(std::move(output)) {}

  Kind kind() const { return kind_; }
  const std::string& side() const { return side_; }
  const std::string& clause() const { return clause_; }  // what the side did
  const std::string& output() const { return output_; }  // its last lines

 private:
  Kind kind_;
  std::string side_;
  std::string clause_;
  std::string output_;
};

// Only a traced run shows that a snapshot leaves the user's folders alone; see Side::most_calls.
class MoreCallsThanTraced : public NotAllOld {
 public:
  MoreCallsThanTraced()
      : NotAllOld("it can reach today's folders, and needs more calls than could be traced") {}
};

// A worker cannot run beside the test process, which holds the same port, lock or file.
class Collision : public Error {
 public:
  using Error::Error;
};

}  // namespace peakgate

#pragma once

#include <optional>
#include <string>

#include "assertions/assertion.h"
#include "measurement/profile.h"
#include "replay/worker.h"
#include "snapshots/old_program.h"

namespace peakgate {

// Starts workers for the running test, as this process was started but for GoogleTest's flags.
class Workers {
 public:
  Workers(const Assertion& assertion, const Profile& profile);

  Assignment assignment() const { return assignment_; }
  Seconds ExpectedPairTime() const;

  StartWorker New();
  // `tuning` replaces today's tuning variables. The program must outlive the result.
  StartWorker Old(const OldProgram& program, Libraries libraries,
                  const std::optional<Variables>& tuning);

 private:
  std::unique_ptr<Worker> Start(const char* side, const Command& command, Assignment assignment);

  const Suite* suite_;
  Assignment assignment_;
  Seconds patience_;
  Seconds set_up_time_;
  Seconds call_cost_;
  bool call_the_rest_ = false;
};

}  // namespace peakgate

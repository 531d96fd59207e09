#include "runner/launch/assertion_in_tool.h"

#include <fmt/format.h>
#include <utility>
#include "gate/causes/find_causes.h"

namespace peakgate {

Result JudgeInTool(const Suite& suite, ProjectCache& projects, Result start,
                   const std::function<void(Assertion&)>& judge) {
  const Stopwatch stopwatch(RealClock());
  Assertion assertion{.result = std::move(start), .progress = [](const std::string& line) {
                        fmt::print("peakgate: {}\n", line);
                      }};
  JudgeGuarded(assertion, [&] {
    OpenProjectFor(assertion, suite, projects);
    judge(assertion);
    if (!assertion.recorded) return;
    Capture capture;
    AddToCapture(assertion, assertion.inspect ? assertion.inspect().variables : Variables(),
                 capture);
    AcceptCapture(assertion.recording->folder, capture);
  });
  assertion.result.figures["measuring_seconds"] = stopwatch.Elapsed().count();
  if (!assertion.recording) CompleteResult(assertion);
  return assertion.result;
}

}  // namespace peakgate

#pragma once

#include <optional>
#include <vector>
#include "protocol/conversation.h"
#include "protocol/requests.h"

namespace peakgate {

// Starts the tool where it does not run yet, and tells it how this process stands. Throws
// BasicError.
Conversation& ConnectToTool();

// Follows the tool's orders until its answer comes.
template <typename Answer, typename Request>
Answer AskTool(const Request& request) {
  return ConnectToTool().Ask<Answer>(request);
}

// The same for an assertion, whose workloads the tool may order to be measured.
VerdictAnswer AskForVerdict(const AssertionRequest& request);

// For what can do without the tool. A worker always does, since the tool would disturb it.
bool CanUseTool();
std::optional<GpuAnswer> TellToolOfGpu(GpuQuestion::Kind kind, int index);

// Waits for the tool to end, if it runs.
void DisconnectFromTool();

}  // namespace peakgate

#pragma once

#include <optional>

#include "store/project/project.h"
#include "subjects/gtest/fork_server.h"

namespace peakgate {

// What lasts from one test to the next, where one tool serves several.
struct SharedByTests {
  ProjectCache projects;
  std::optional<ForkServers> fork_servers;  // for workers
};

}  // namespace peakgate

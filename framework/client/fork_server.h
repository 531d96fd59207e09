#pragma once

#include <gtest/gtest.h>

namespace peakgate {

// A program of many tests is slow to start. So it is started once, up to the moment before its
// first set-up, and copied for each test or worker.
//
// Returns true in each copy, where only the ordered test is left to run. Returns false in the
// server itself once the tool has no more orders, with no test left. A copy must end by calling
// exit: what main does after the tests, and the objects from before the copy, are the server's to
// finish.
bool ServeForks(const testing::UnitTest& run, int socket);

}  // namespace peakgate

#pragma once

namespace peakgate {

// A program of many tests is slow to start. So it is started once, up to the moment before its
// first set-up, and copied for each worker.
//
// Returns true in each copy, with GoogleTest's filter set to the ordered test, and false in the
// server itself once the tool has no more orders. A copy must end by calling exit.
bool ServeForks(int socket);

}  // namespace peakgate

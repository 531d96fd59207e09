#pragma once

#include <string>

namespace peakgate {

// `peakgate serve`: answers the test program at the other end of the socket that is this process's
// standard input. It returns at once, and a child of its own goes on until that socket closes.
int RunServe(int protocol);

// `peakgate fits`: for CMake, whether this tool can serve a client of that release and protocol.
// Whether this tool can serve a client of that release.
int RunFits(const std::string& version, int protocol);

}  // namespace peakgate

#pragma once

// All that differs between variants. The benchmark writes its own version of this file for each.
namespace accuracy {

inline constexpr int kAddedLibraryBytes = 0;
inline constexpr int kAddedTestBytes = 0;
inline constexpr int kEarlierAllocations = 0;
inline constexpr int kWorkPercent = 100;
inline constexpr int kChaseBytes = 262144;
inline constexpr int kThreads = 2;
inline constexpr int kStalls = 0;

}  // namespace accuracy

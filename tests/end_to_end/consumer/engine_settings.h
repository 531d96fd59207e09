#pragma once

// Each commit in a scratch repository has its own version of this file.
inline constexpr int kEngineSteps = 2000;
inline constexpr int kEngineThreads = 1;
inline constexpr const char* kEngineTests = "Run";

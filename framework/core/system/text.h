#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "base/strings.h"

// Nothing here depends on the locale.
namespace peakgate {

// The pattern, and the flag, that picks this one test.
std::string GoogleTestPattern(std::string test);
std::string GoogleTestFilterFlag(const std::string& test);

// Removes the text up to the first separator, and that one.
std::string_view TakeField(std::string_view& text, char separator = '\t');

// One word that can be pasted into a POSIX shell.
std::string ShellQuote(std::string_view word);

// Whether a shell would only split the line at its spaces. Variables may stand in front.
bool IsPlainWords(const std::string& line);

// A line of CMake code, in whose arguments nothing is special.
std::string CMakeCall(const char* command, std::vector<std::string> arguments);

std::string FormatRate(double per_second, std::string_view unit);    // "12.3 GFLOP/s"
std::string FormatBytes(double bytes);                               // "32 KiB"
std::string FormatShare(double share);                               // "80%", "2.5%"
std::string FormatChange(double ratio);                              // 1.052 is "+5.2%"
std::string FormatCount(std::int64_t count, std::string_view noun);  // "1 pair", "5 pairs"

// The last lines of a program's output, made printable.
std::string TailOf(const std::string& output);

}  // namespace peakgate

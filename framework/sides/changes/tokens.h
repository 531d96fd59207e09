#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace peakgate {

// Just enough of C++ to tell whether two sources say the same.

using Tokens = std::vector<std::string>;

// Names, numbers, literals with their quotes, and each other character. No comments.
Tokens TokensOf(std::string_view source);
bool IsIdentifier(const std::string& token);

// The names between the brackets or quotes.
std::vector<std::string> IncludesIn(const Tokens& tokens);
bool DefinesFunctions(const Tokens& tokens);

// Whether it uses peakgate, GoogleTest or a benchmark harness.
bool IsTestCode(const Tokens& tokens);

struct TestDefinition {
  std::string name;  // "Suite.Test", or a benchmark's function
  Tokens body;
};
std::vector<TestDefinition> TestsIn(const Tokens& tokens);

}  // namespace peakgate

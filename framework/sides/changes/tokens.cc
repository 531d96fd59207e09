#include "sides/changes/tokens.h"

#include <algorithm>
#include <cctype>

#include "base/strings.h"

namespace peakgate {
namespace {

bool IsWordCharacter(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || (c & 0x80) != 0;
}

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

std::size_t LengthThrough(std::string_view text, std::string_view end, std::size_t from) {
  const std::size_t found = text.find(end, from);
  return found == std::string_view::npos ? text.size() : found + end.size();
}

// Of the token or the comment at the start.
std::size_t LengthOfFirst(std::string_view text) {
  if (text.starts_with("//")) return LengthThrough(text, "\n", 2);
  if (text.starts_with("/*")) return LengthThrough(text, "*/", 2);
  if (text.starts_with("R\"") && text.find('(') != std::string_view::npos) {
    return LengthThrough(text, ")" + std::string(text.substr(2, text.find('(') - 2)) + "\"", 2);
  }
  std::size_t end = 1;
  if (text[0] == '"' || text[0] == '\'') {
    while (end < text.size() && text[end] != text[0] && text[end] != '\n')
      end += text[end] == '\\' ? 2 : 1;
    return std::min(end + 1, text.size());
  }
  while (IsWordCharacter(text[0]) && end < text.size() &&
         (IsWordCharacter(text[end]) || (IsDigit(text[0]) && text[end] == '\'')))
    ++end;
  return end;
}

// The patterns are separated by spaces.
bool HasAt(const Tokens& tokens, std::size_t at, std::string_view patterns) {
  while (!patterns.empty()) {
    const std::size_t gap = std::min(patterns.find(' '), patterns.size());
    if (at >= tokens.size() || !MatchesPattern(tokens[at], patterns.substr(0, gap))) return false;
    ++at;
    patterns.remove_prefix(std::min(gap + 1, patterns.size()));
  }
  return true;
}

// What lies in the next braces. Empty where a declaration ends first.
Tokens BodyFrom(const Tokens& tokens, std::size_t at) {
  Tokens body;
  for (int depth = 0; at < tokens.size() && (depth > 0 || tokens[at] != ";"); ++at) {
    depth += tokens[at] == "{" ? 1 : 0;
    if (depth > 0) body.push_back(tokens[at]);
    if (tokens[at] == "}" && --depth <= 0) break;
  }
  return body;
}

// Empty where no test starts there.
std::string NameOfTestAt(const Tokens& tokens, std::size_t at) {
  if (MatchesFilter(tokens[at], "TEST:TEST_F:TEST_P:TYPED_TEST:TYPED_TEST_P") &&
      HasAt(tokens, at + 1, "( * , * )")) {
    return tokens[at + 2] + "." + tokens[at + 4];
  }
  if (MatchesFilter(tokens[at], "BENCHMARK_F:BENCHMARK_DEFINE_F") &&
      HasAt(tokens, at + 1, "( * , * )")) {
    return tokens[at + 2] + "/" + tokens[at + 4];
  }
  const bool takes_state = HasAt(tokens, at, "void * ( benchmark : : State &") ||
                           HasAt(tokens, at, "void * ( : : benchmark : : State &");
  return takes_state ? tokens[at + 1] : "";
}

}  // namespace

Tokens TokensOf(std::string_view source) {
  Tokens tokens;
  while (!source.empty()) {
    const std::string_view token = source.substr(0, LengthOfFirst(source));
    source.remove_prefix(token.size());
    if (!Trim(token).empty() && !token.starts_with("//") && !token.starts_with("/*"))
      tokens.emplace_back(token);
  }
  return tokens;
}

bool IsIdentifier(const std::string& token) {
  return IsWordCharacter(token.front()) && !IsDigit(token.front()) && token.back() != '"';
}

std::vector<std::string> IncludesIn(const Tokens& tokens) {
  std::vector<std::string> names;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (HasAt(tokens, at, "# include \"*\""))
      names.push_back(tokens[at + 2].substr(1, tokens[at + 2].size() - 2));
    if (!HasAt(tokens, at, "# include <")) continue;
    names.emplace_back();
    for (at += 3; at < tokens.size() && tokens[at] != ">"; ++at) names.back() += tokens[at];
  }
  return names;
}

bool DefinesFunctions(const Tokens& tokens) {
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (HasAt(tokens, at, ") {") || tokens[at] == "return") return true;
  }
  return false;
}

bool IsTestCode(const Tokens& tokens) {
  for (const std::string& header : IncludesIn(tokens)) {
    if (MatchesFilter(header,
                      "peakgate/*:gtest/gtest.h:gmock/gmock.h:benchmark/benchmark.h:"
                      "catch2/*:*catch.hpp:*catch_amalgamated.hpp:*nanobench.h:nvbench/*"))
      return true;
  }
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (!NameOfTestAt(tokens, at).empty() || HasAt(tokens, at, "peakgate : : Workload") ||
        HasAt(tokens, at, "testing : : Test*") || HasAt(tokens, at, "INSTANTIATE_*TEST_* (") ||
        HasAt(tokens, at, "BENCHMARK ( * ) - >"))
      return true;
  }
  return false;
}

std::vector<TestDefinition> TestsIn(const Tokens& tokens) {
  std::vector<TestDefinition> tests;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    std::string name = NameOfTestAt(tokens, at);
    if (name.empty()) continue;
    if (Tokens body = BodyFrom(tokens, at); !body.empty())
      tests.push_back({std::move(name), std::move(body)});
  }
  return tests;
}

}  // namespace peakgate

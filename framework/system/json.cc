#include "system/json.h"

#include <iconv.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <set>
#include <vector>

#include "system/error.h"

namespace peakgate {
namespace {

constexpr int kMaxJsonDepth = 64;

std::string FromUtf16(std::string input, const std::string& name) {
  iconv_t opened = ::iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    throw Error("{}:1: is UTF-16, which this system cannot convert; save it as UTF-8", name);
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, ::iconv_close);
  std::string output(input.size() * 2, '\0');
  char* from = input.data();
  char* to = output.data();
  std::size_t from_left = input.size();
  std::size_t to_left = output.size();
  ::iconv(converter.get(), &from, &from_left, &to, &to_left);
  if (from_left != 0) throw Error("{}:1: is not valid UTF-16; save it as UTF-8", name);
  output.resize(output.size() - to_left);
  return output;
}

std::ptrdiff_t LineAt(std::string_view text, std::size_t offset) {
  const std::string_view before = text.substr(0, offset);
  return 1 + std::count(before.begin(), before.end(), '\n');
}

[[noreturn]] void ExplainSyntaxError(std::string_view text, const std::string& name,
                                     const Json::parse_error& error) {
  const std::size_t marker = text.starts_with("<<<<<<<") ? 0 : text.find("\n<<<<<<<");
  if (marker != std::string_view::npos) {
    throw Error("{}:{}: holds git conflict markers; resolve the merge", name,
                LineAt(text, marker + 1));
  }
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) {
    throw Error("{}:1: the file is empty", name);
  }
  const std::string_view what = error.what();
  const std::size_t cause = what.find(": ");
  throw Error("{}:{}: not valid JSON: {:.200}", name, LineAt(text, error.byte - 1),
              cause == std::string_view::npos ? what : what.substr(cause + 2));
}

// A pointer into the text that also tells how far the parser has read.
struct TrackingIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  reference operator*() const { return *at; }
  TrackingIterator& operator++() {
    *reached = ++at;
    return *this;
  }
  bool operator==(const TrackingIterator& other) const { return at == other.at; }

  const char* at;
  const char** reached;
};

Json ParseUtf8(std::string_view text, const std::string& name) {
  const char* reached = text.data();
  const auto line = [&] { return LineAt(text, static_cast<std::size_t>(reached - text.data())); };
  std::vector<std::set<std::string>> keys;
  const auto check = [&](int depth, Json::parse_event_t event, const Json& value) {
    if (depth > kMaxJsonDepth) {
      throw Error("{}:{}: nested more than {} levels deep", name, line(), kMaxJsonDepth);
    }
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event == Json::parse_event_t::key && !keys.back().insert(value.get<std::string>()).second) {
      throw Error("{}:{}: the key {} stands twice; keep one", name, line(), value.dump());
    }
    return true;
  };
  try {
    return Json::parse(TrackingIterator{text.data(), &reached},
                       TrackingIterator{text.data() + text.size(), &reached}, check,
                       /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::parse_error& error) {
    ExplainSyntaxError(text, name, error);
  } catch (const Json::out_of_range&) {
    throw Error("{}:{}: a number is too large", name, line());
  }
}

}  // namespace

Json ParseJson(std::string_view text, const std::string& name) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    return ParseUtf8(FromUtf16(std::string(text), name), name);
  }
  return ParseUtf8(text, name);
}

Json ReadJsonFile(const fs::path& path) { return ParseJson(ReadFile(path), path.string()); }

std::string FormatJson(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

void WriteJsonFile(const fs::path& path, const Json& json) {
  WriteFileAtomically(path, FormatJson(json));
}

}  // namespace peakgate

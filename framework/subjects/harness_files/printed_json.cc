#include "subjects/harness_files/printed_json.h"

#include <algorithm>
#include <cctype>

#include "core/system/encoding.h"
#include "core/system/error.h"
#include "core/system/text.h"

namespace peakgate::harness_files {
namespace {

std::string_view SkipBlanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
}

std::size_t CountDigits(std::string_view text) {
  return std::min(text.find_first_not_of("0123456789"), text.size());
}

// With its quotes. One that is not closed ends with its line.
std::size_t LengthOfString(std::string_view text) {
  std::size_t at = 1;
  while (at < text.size() && text[at] != '"' && text[at] != '\n') at += text[at] == '\\' ? 2 : 1;
  return std::min(at + 1, text.size());
}

std::size_t LengthOfNonFinite(std::string_view text) {
  const std::size_t sign = text.starts_with('-') ? 1 : 0;
  for (const std::string_view word : {"NaN", "Infinity", "nan(ind)", "nan", "inf"}) {
    if (text.substr(sign).starts_with(word)) return sign + word.size();
  }
  return 0;
}

// Takes the object at the front of `rest`. Each line keeps its number, for errors.
std::string TakeObject(std::string_view text, std::string_view& rest, const std::string& name) {
  std::string json(std::count(text.data(), rest.data(), '\n'), '\n');
  const auto line = [&] { return 1 + std::count(json.begin(), json.end(), '\n'); };
  std::string open;
  do {
    if (rest.empty()) {
      throw Error(
          "{}:{}: is cut off before its end: the program crashed or was stopped; run it again",
          name, line());
    }
    const char c = rest.front();
    std::size_t length = c == '"' ? LengthOfString(rest) : 1;
    if (const std::size_t word = LengthOfNonFinite(rest); word > 0) {
      json += "null";
      length = word;
    } else if (c == ',' && open.ends_with('{') && CountDigits(rest.substr(1)) > 0) {
      // In an object, only a locale puts a digit after a comma. That of thousands is dropped.
      if (CountDigits(rest.substr(1)) != 3 || rest.substr(4).starts_with('e')) {
        throw Error("{}:{}: a number has a decimal comma; run the program with LC_ALL=C", name,
                    line());
      }
    } else {
      if (c == '{' || c == '[') open += c;
      if (c == '}' || c == ']') open.pop_back();
      json += rest.substr(0, length);
    }
    rest.remove_prefix(length);
  } while (!open.empty());
  return RepairUtf8(json);
}

}  // namespace

bool StartsWithKey(std::string_view text, JsonKeys keys) {
  const std::string_view object = SkipBlanks(text);
  if (!object.starts_with('{')) return false;
  const std::string_view first = SkipBlanks(object.substr(1));
  return first.starts_with('"') && std::any_of(keys.begin(), keys.end(), [&](std::string_view key) {
           return first.substr(1).starts_with(key) && first.substr(1 + key.size()).starts_with('"');
         });
}

bool HasJsonKeys(std::string_view text, JsonKeys keys) {
  return std::all_of(keys.begin(), keys.end(), [&](std::string_view key) {
    const std::string quoted = fmt::format("\"{}\"", key);
    std::size_t at = text.find(quoted);
    while (at < text.size() && !SkipBlanks(text.substr(at + quoted.size())).starts_with(':')) {
      at = text.find(quoted, at + 1);
    }
    return at < text.size();
  });
}

std::vector<Json> FindJsonReports(std::string_view text, JsonKeys first_keys,
                                  const std::string& name) {
  std::vector<Json> reports;
  std::string_view rest = SkipBlanks(text);
  // Another tool may have saved it with its keys in another order.
  if (rest.starts_with('{') && SkipBlanks(rest.substr(1)).starts_with('"') &&
      !StartsWithKey(rest, first_keys)) {
    const std::string first = TakeObject(text, rest, name);
    if (SkipBlanks(rest).empty()) reports.push_back(ParseJson(first, name));
  }
  for (std::size_t at = rest.find('{'); at < rest.size(); at = rest.find('{')) {
    rest.remove_prefix(at);
    if (StartsWithKey(rest, first_keys)) {
      reports.push_back(ParseJson(TakeObject(text, rest, name), name));
    } else {
      rest.remove_prefix(1);
    }
  }
  return reports;
}

Json FindJsonReport(std::string_view text, JsonKeys first_keys, const std::string& name) {
  std::vector<Json> reports = FindJsonReports(text, first_keys, name);
  if (reports.size() > 1) {
    throw Error("{}: a second report follows the first; keep one in a file", name);
  }
  // The parser says what is wrong with the text.
  return reports.empty() ? ParseJson(text, name) : std::move(reports.front());
}

}  // namespace peakgate::harness_files

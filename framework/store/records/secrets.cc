#include "store/records/secrets.h"

#include <fmt/format.h>
#include <algorithm>

#include "core/settings/spelling.h"
#include "core/system/content_hash.h"
#include "core/system/text.h"

namespace peakgate {
namespace {

constexpr std::size_t kShownDigits = 8;

std::string WithValueHidden(const std::string& word) {
  const std::size_t value = word.find('=') + 1;
  return word.substr(0, value) + Hidden(word.substr(value));
}

// "-v" or "--dry-run", but not "-pSECRET".
bool IsSwitch(std::string_view word) {
  if (word.size() == 2) return word.starts_with('-');
  return word.starts_with("--") &&
         word.find_first_not_of("abcdefghijklmnopqrstuvwxyz-_") == std::string_view::npos;
}

// Its operand is the next word, and is the compiler's own.
bool TakesOperand(const std::string& option) {
  return MatchesFilter(option,
                       "?I:?L:?x:?include:?imacros:?isystem:?iquote:?isysroot:?target:?arch:?"
                       "gencode:??param:?mllvm:?X*");
}

}  // namespace

std::string Hidden(const std::string& value) {
  const bool is_hidden = value.size() == kShownDigits + 2 && value.starts_with('<') &&
                         value.ends_with('>') && IsHex(value.substr(1, kShownDigits));
  if (is_hidden || value.empty() || MatchesFilter(LowerCase(value), "0:1:on:off:true:false:yes:no"))
    return value;
  return fmt::format("<{}>", HashText(value).substr(0, kShownDigits));
}

std::string CommandWithoutSecrets(const std::string& command) {
  std::vector<std::string> words = Split(command, ' ');
  for (std::size_t i = 1; i < words.size(); ++i) {
    std::string& word = words[i];
    if (IsSwitch(word) || word == "RATE") continue;
    const std::size_t equals = word.find('=');
    word = equals != std::string::npos && IsSwitch(word.substr(0, equals)) ? WithValueHidden(word)
                                                                           : Hidden(word);
  }
  return Join(words, " ");
}

std::string FlagsWithoutSecrets(const std::string& flags) {
  std::vector<std::string> words = Split(ReplaceAll(flags, ";", " "), ' ');
  std::string before;
  bool is_quoted = false;  // within a definition's value
  bool has_changed = false;
  for (std::string& word : words) {
    const std::string option = word.starts_with("SHELL:") ? word.substr(word.find(':') + 1) : word;
    const std::string given = word;
    const bool defines = MatchesPattern(option, "-D*=*") || MatchesPattern(option, "*,-D*=*") ||
                         MatchesPattern(option, "*=-D*=*") ||
                         MatchesPattern(option, "--define-macro=*=*");
    if (is_quoted) {
      word = Hidden(word);
    } else if (defines) {
      const std::size_t name = word.find(option.starts_with("--define") ? "=" : "-D") + 1;
      word = word.substr(0, name) + WithValueHidden(word.substr(name));
    } else if (!option.starts_with('-') && !TakesOperand(before)) {
      word = before == "-D" && word.find('=') == std::string::npos ? word : WithValueHidden(word);
    }
    if (word != given && std::count(given.begin(), given.end(), '"') % 2 == 1)
      is_quoted = !is_quoted;
    has_changed |= word != given;
    before = option;
  }
  return has_changed ? Join(words, " ") : flags;
}

}  // namespace peakgate

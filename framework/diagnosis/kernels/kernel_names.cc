#include "diagnosis/kernels/kernel_names.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "core/system/text.h"
#include "diagnosis/binaries/functions.h"

namespace peakgate {
namespace {

constexpr std::string_view kDigits = "0123456789";

// To link units together, the compilers give a static kernel a name with a hash of its file.
std::string WithoutFileMark(std::string symbol) {
  if (const std::size_t start = symbol.find("__Z");
      symbol.starts_with("__nv_static_") && start != std::string::npos) {
    symbol.erase(0, start + 1);
  }
  for (const char* mark : {".intern.", ".static.", ".anon.", "__intern__", "__static__"}) {
    symbol.erase(std::min(symbol.find(mark), symbol.size()));
  }
  return symbol;
}

// Whether it names a file, a library's version or the list of architectures, as in
// cub::CUB_300001_SM_800_900, rocprim::ROCPRIM_400000_NS and cuda::std::__4.
bool IsNamespaceOfBuild(std::string_view word) {
  if (word.starts_with("_INTERNAL_") || word.starts_with("_GLOBAL__N")) return true;
  if (word.starts_with("__")) {
    return word.size() > 2 && word.find_first_not_of(kDigits, 2) == std::string_view::npos;
  }
  constexpr std::size_t kVersionDigits = 6;
  const std::size_t version = word.find_first_of(kDigits);
  if (version == std::string_view::npos || !word.substr(0, version).ends_with('_')) return false;
  const std::size_t end = word.find_first_not_of(kDigits, version);
  return end == version + kVersionDigits &&
         (word.find("_SM_", end) != std::string_view::npos || word.ends_with("_NS"));
}

std::string WithoutNamespacesOfBuild(std::string_view name) {
  const auto is_in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  std::string kept;
  for (std::size_t end = 0; (end = name.find("::")) != std::string_view::npos;) {
    std::size_t start = end;
    while (start > 0 && is_in_word(name[start - 1])) --start;
    kept += name.substr(0, IsNamespaceOfBuild(name.substr(start, end - start)) ? start : end + 2);
    name.remove_prefix(end + 2);
  }
  return kept.append(name);
}

// Takes an identifier that follows its length off the front of a symbol; empty where there is none.
std::string_view TakeIdentifier(std::string_view& symbol) {
  std::size_t length = 0;
  const auto digits = static_cast<std::size_t>(
      std::from_chars(symbol.data(), symbol.data() + symbol.size(), length).ptr - symbol.data());
  if (length == 0 || length > symbol.size() - digits) return {};
  const std::string_view identifier = symbol.substr(digits, length);
  symbol.remove_prefix(digits + length);
  return identifier;
}

// The demangler refuses a symbol of over 1024 bytes, which Thrust and CUTLASS exceed. This reads
// the name, and leaves the arguments as they are.
std::string PartlyDemangled(std::string_view symbol) {
  symbol.remove_prefix(std::min(symbol.find_first_of(kDigits), symbol.size()));
  std::vector<std::string> scopes;
  for (std::string_view scope; !(scope = TakeIdentifier(symbol)).empty();) {
    scopes.emplace_back(scope);
  }
  std::string arguments;
  while (!symbol.empty()) {
    if (std::string_view rest = symbol; IsNamespaceOfBuild(TakeIdentifier(rest))) {
      symbol = rest;
    } else {
      arguments += symbol.front();
      symbol.remove_prefix(1);
    }
  }
  return Join(scopes, "::") + "<" + arguments + ">";
}

std::size_t EndOfBareName(std::string_view name) {
  return std::min(name.find_first_of("<("), name.size());
}

}  // namespace

std::string SignatureOf(const std::string& symbol) {
  std::string name = Demangled(WithoutFileMark(symbol));
  if (name.starts_with("_Z")) name = PartlyDemangled(name);
  name = WithoutNamespacesOfBuild(ReplaceAll(name, "(anonymous namespace)::", ""));
  if (name.starts_with("void ")) name.erase(0, 5);  // a template's name has its return type
  return Printable(name);
}

std::string_view WithoutParameters(std::string_view signature) {
  if (!signature.ends_with(')')) return signature;
  int depth = 0;
  for (std::size_t i = signature.size(); i-- > 0;) {
    if (signature[i] == ')') ++depth;
    if (signature[i] == '(' && --depth == 0) return signature.substr(0, i);
  }
  return signature;
}

std::string WithoutLambdaNumbers(std::string_view name) {
  std::string kept(name);
  // "{lambda(int)#2}", Clang's "$_1", and what ends "UliE0_" in a symbol that is not demangled.
  for (const std::string_view mark : {"#", "$_", "E"}) {
    if (mark == "E" && kept.find("Ul") == std::string::npos) continue;
    for (std::size_t at = 0; (at = kept.find(mark, at)) != std::string::npos;) {
      at += mark.size();
      const std::size_t end = std::min(kept.find_first_not_of(kDigits, at), kept.size());
      if (mark != "E" || kept[end] == '_') kept.erase(at, end - at);
    }
  }
  return kept;
}

std::string WithoutTuning(std::string_view name) {
  const std::size_t end = EndOfBareName(name);
  std::string arguments = ReplaceAll(std::string(name.substr(end)), "true", "false");
  std::erase_if(arguments, [](unsigned char c) { return std::isdigit(c) != 0 || c == '-'; });
  return std::string(name.substr(0, end)) + arguments;
}

std::string_view BareName(std::string_view name) {
  name = name.substr(0, EndOfBareName(name));
  return name.substr(name.rfind(':') + 1);
}

std::string_view AfterBareName(std::string_view signature) {
  return signature.substr(EndOfBareName(signature));
}

}  // namespace peakgate

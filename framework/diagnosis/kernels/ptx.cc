#include <algorithm>
#include <cstring>

#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "diagnosis/kernels/device_code.h"

namespace peakgate {
namespace {

// The text from the first `word` on; empty without one. memmem is many times faster than find here.
std::string_view From(std::string_view text, std::string_view word) {
  const void* found = ::memmem(text.data(), text.size(), word.data(), word.size());
  return text.substr(found == nullptr ? text.size()
                                      : static_cast<const char*>(found) - text.data());
}

// What follows the directive, up to one of the `ends`.
std::string_view Operands(std::string_view text, std::string_view directive, const char* ends) {
  text = From(text, directive);
  text.remove_prefix(std::min(directive.size(), text.size()));
  return Trim(text.substr(0, text.find_first_of(ends)));
}

int BlockThreadsOf(std::string_view head) {
  for (const char* directive : {".reqntid ", ".maxntid "}) {
    const std::vector<std::string> sides = Split(Operands(head, directive, "\n."), ',');
    if (sides.empty()) continue;
    double threads = 1;
    for (const std::string& side : sides) threads *= ParseNumber(Trim(side)).value_or(0);
    return static_cast<int>(std::clamp(threads, 0.0, 1e6));
  }
  return 0;
}

// Whether it stops within a block, a statement or a comment. A cut between two functions leaves a
// whole file with fewer kernels.
bool IsCutOff(std::string_view text) {
  int depth = 0;
  std::size_t open_statement = 0;  // where the text after the last whole one starts
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '/' && text.substr(at).starts_with("//")) {
      at = std::min(text.find('\n', at), text.size());
    } else if (c == '"' || (c == '/' && text.substr(at).starts_with("/*"))) {
      at = c == '"' ? text.find('"', at + 1) : text.find("*/", at + 2);
      if (at == std::string_view::npos) return true;
      if (c == '/') ++at;
    } else if (c == '{' || c == '}' || c == ';') {
      depth += c == '{' ? 1 : c == '}' ? -1 : 0;
      open_statement = at + 1;
    }
  }
  // Only a few directives end with their line.
  for (const std::string& line : Split(text.substr(open_statement), '\n')) {
    // The compilers announce each function in a comment.
    if (MatchesFilter(Trim(line), ".*:/:// .globl*-.version*:.target*:.address_size*:.file*"))
      return true;
  }
  return depth != 0;
}

}  // namespace

void ReadPtx(std::string_view text, std::string target, KernelList& list) {
  if (IsCutOff(text)) throw Error("its PTX is cut off");
  const std::string_view targets = Operands(text, ".target ", "\n");  // "sm_90, debug"
  if (target.empty()) {
    target = ReplaceAll(Printable(targets.substr(0, targets.find(','))), "sm_", "compute_");
  }
  constexpr std::string_view kEntry = ".entry ";
  for (text = From(text, kEntry); !text.empty();) {
    const std::string_view rest = From(text.substr(kEntry.size()), kEntry);
    std::string_view entry = text.substr(0, text.size() - rest.size());
    text = rest;
    const std::size_t start = entry.find_first_of("{;");
    // Only declared, or a word of a comment.
    if (start == std::string_view::npos || entry[start] == ';') continue;
    // The body ends with a brace on a line of its own, before an empty line.
    std::string_view body = entry.substr(start);
    body.remove_suffix(From(body, "\n}\n\n").size());
    list.kernels.push_back({.symbol = std::string(Operands(entry, kEntry, "(\n")),
                            .target = target,
                            .form = Kernel::Form::kPtx,
                            .block_threads = BlockThreadsOf(entry.substr(0, start)),
                            .for_debugging = targets.find("debug") != std::string_view::npos,
                            .code_bytes = body.size(),
                            .code_hash = HashText(body)});
  }
}

}  // namespace peakgate

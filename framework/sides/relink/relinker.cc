#include "sides/relink/relinker.h"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "elf/code_placement.h"
#include "elf/elf_file.h"
#include "elf/objects.h"
#include "observe/tracer/tracer.h"
#include "sides/cache/cache.h"

namespace peakgate {
namespace {

std::string MarkOf(std::size_t word) { return fmt::format("peakgate_padding_{}", word); }

// It would write the user's build folder only through an option that peakgate does not know.
void RunLinker(Command command, const fs::path& build_dir, const fs::path& scratch) {
  std::optional<Tracer> tracer;
  if (CanTrace()) tracer.emplace(Guard{.kept = {build_dir}, .exempt = {scratch}}).Follow(command);
  const Captured run = RunCaptured(command);
  if (run.status.ok()) return;
  const std::vector<std::string> lines = Split(run.errors, '\n');
  throw Error("the linker {}{}", Describe(run.status),
              lines.empty() ? "" : ": " + Printable(lines.front()));
}

}  // namespace

Relinker::Relinker(const Project& project, const fs::path& file, const Variables& secrets,
                   std::string symbol, std::uint64_t address, std::uint64_t step)
    : file_(file), symbol_(std::move(symbol)), step_(step) {
  const std::string name = file.filename();
  const std::optional<LinkCommand> link = FindLinkCommand(file, secrets);
  if (!link) throw Error("neither Ninja nor CMake's Makefiles tell how {} is linked", name);
  link_ = *link;
  for (std::size_t i = 1; i < link_.words.size(); ++i) {
    const std::string& word = link_.words[i];
    if (!IsLinkInput(word) || link_.words[i - 1] == "-Xlinker") continue;
    inputs_.push_back({i});
    const fs::path input = link_.directory / word;
    if (PathExists(input) && fs::last_write_time(input) > fs::last_write_time(file))
      throw Error("{} is newer than {}", input.filename().string(), name);
  }
  if (inputs_.empty()) throw Error("the command that links {} names no object", name);

  const fs::path root = CacheRoot(project.settings.cache);
  entry_ = root / kTreesFolder /
           KeyOfTree(root, {{"layouts", HashUnlessKnown(file)},
                            {"command", HashText(Join(link_.words, "\n"))}});
  const bool is_new = !PathExists(entry_);
  in_use_ = EnterEntry(root, entry_, project.suite.source_dir, "", ThisRunId());
  if (is_new) TrimRebuilds(root, project.settings.cache_limit_bytes, ThisRunId());
  FindFunction(address);
  TakeOutItsObject();
}

// Aligned code in its section, or before it in a static library, would swallow the padding.
void Relinker::TakeOutItsObject() {
  std::vector<std::string>& words = link_.words;
  const std::size_t place = placing_.before;
  // A pointer to a member function must stay even.
  const std::optional<std::string> object = MovableObjectWith(
      FileOfInput(link_, words[place]), symbol_, std::max<std::uint64_t>(step_, 2));
  if (!object) return;
  const fs::path copy = entry_ / (HashText(*object) + ".o");
  if (!PathExists(copy)) WriteFileAtomically(copy, *object);
  if (words[place].ends_with(".o")) {
    words[place] = copy;
  } else {
    words.insert(words.begin() + static_cast<std::ptrdiff_t>(place), copy);
    for (Padding& input : inputs_) input.before += input.before > place ? 1 : 0;
  }
  FindFunction(address_);
}

void Relinker::FindFunction(std::uint64_t near) {
  address_ = 0;
  const ElfFile marked(Link(inputs_));
  std::map<std::string_view, std::uint64_t> marks;
  const auto distance = [&](std::uint64_t other) {
    return std::abs(static_cast<std::int64_t>(other - near));
  };
  for (const auto& [name, entry] : marked.SymbolTable()) {
    if (name.starts_with("peakgate_padding_")) marks[name] = entry.st_value;
    if (name == symbol_ && (address_ == 0 || distance(entry.st_value) < distance(address_)))
      address_ = entry.st_value;
  }
  if (address_ == 0 || marks.empty())
    throw Error("{} is linked without symbols", file_.filename().string());
  // GNU ld puts this section first, then hot functions and main, and only then all others.
  placing_ = {inputs_.front().before, 0, ".text.unlikely"};
  for (const Padding& input : inputs_) {
    const auto mark = marks.find(MarkOf(input.before));
    if (mark != marks.end() && mark->second <= address_) placing_ = input;
  }
}

fs::path Relinker::Layout(std::size_t number) {
  // The golden share of a page and of a line, so that any five spread over both.
  constexpr std::uint64_t kStride = 2535;
  const std::uint64_t offset = number * kStride / step_ * step_;
  // Each costs a run of the assembler.
  constexpr std::size_t kMostPaddings = 12;
  std::vector<Padding> paddings;
  std::uint64_t address = address_;
  for (Padding padding : inputs_) {
    // By name, so that both sides pad the same inputs alike.
    const std::string name = fs::path(link_.words[padding.before]).filename();
    const std::uint64_t draw =
        std::stoull(HashText(fmt::format("{} {}", name, number)).substr(0, 12), nullptr, 16);
    if (padding.before == placing_.before ||
        draw / kCodePageBytes % inputs_.size() >= kMostPaddings)
      continue;
    padding.bytes = draw % kCodePageBytes / kCacheLineBytes * kCacheLineBytes;
    if (padding.before < placing_.before) address += padding.bytes;
    paddings.push_back(padding);
  }
  paddings.push_back({placing_.before, (offset - address) % kCodePageBytes, placing_.section});
  return Link(paddings);
}

fs::path Relinker::Link(const std::vector<Padding>& paddings) {
  std::map<std::size_t, std::string, std::greater<>> sources;
  std::string all = Join(link_.words, "\n");
  for (const auto& [before, bytes, section] : paddings) {
    all += sources[before] = fmt::format(
        ".section {1},\"ax\",%progbits\n.globl {0}\n.hidden {0}\n{0}:\n.fill {2},1,0\n"
        ".section .note.GNU-stack,\"\",%progbits\n",
        MarkOf(before), section, bytes);
  }
  fs::path output = entry_ / HashText(all) / file_.filename();
  if (PathExists(output)) return output;

  const TemporaryFolder scratch(entry_);
  Command command{link_.words, link_.directory};
  std::vector<std::string>& words = command.arguments;
  for (const auto& [before, text] : sources) {
    const fs::path source = scratch.path() / (MarkOf(before) + ".s");
    WriteFileQuickly(source, text);
    words.insert(words.begin() + static_cast<std::ptrdiff_t>(before), source);
    words.push_back("-Wl,-u," + MarkOf(before));  // against --gc-sections
  }
  const fs::path linked = scratch.path() / file_.filename();
  words.insert(words.end(), {"-w", "-Wl,--strip-debug", "-o", linked});
  command.variables["TMPDIR"] = scratch.path();
  RunLinker(std::move(command), link_.build_dir, scratch.path());
  fs::create_directories(output.parent_path());
  fs::rename(linked, output);
  return output;
}

}  // namespace peakgate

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
  command.variables["TMPDIR"] = scratch;
  std::optional<Tracer> tracer;
  if (CanTrace()) tracer.emplace(Guard{.kept = {build_dir}, .exempt = {scratch}}).Follow(command);
  const Captured run = RunCaptured(command);
  if (run.status.ok()) return;
  const std::vector<std::string> lines = Split(run.errors, '\n');
  throw Error("the linker {}{}", Describe(run.status),
              lines.empty() ? "" : ": " + Printable(lines.front()));
}

void KeepOptimisedObjects(const LinkCommand& link, const fs::path& folder) {
  const TemporaryFolder scratch(folder.parent_path());
  const auto run = [&](const std::string& option) {
    Command command{link.words, link.directory};
    command.arguments.insert(command.arguments.end(), {option, "-w", "-o", scratch.path() / "out"});
    RunLinker(std::move(command), link.build_dir, scratch.path());
  };
  const bool is_clang =
      RunCaptured({{link.words.front(), "--version"}}).output.find("clang") != std::string::npos;
  // Clang's -save-temps would write beside the user's objects.
  run(is_clang ? "-Wl,-plugin-opt=obj-path=" + (scratch.path() / "out.lto").native()
               : "-save-temps");
  const fs::path kept = scratch.path() / "kept";
  fs::create_directory(kept);
  for (const fs::path& file : ChildrenOf(scratch.path())) {
    if (MatchesFilter(file.filename().native(), is_clang ? "out.lto*" : "*.o") &&
        !AwaitsOptimisation(file))
      fs::rename(file, kept / (file.filename().native() + ".o"));
  }
  fs::rename(kept, folder);
}

}  // namespace

Relinker::Relinker(const Project& project, const fs::path& file, const Variables& secrets,
                   std::string symbol, std::uint64_t address, std::uint64_t step)
    : file_(file), symbol_(std::move(symbol)), step_(step) {
  const std::string name = file.filename();
  const std::optional<LinkCommand> link = FindLinkCommand(file, secrets);
  if (!link) throw Error("neither Ninja nor CMake's Makefiles tell how {} is linked", name);
  link_ = *link;
  FindInputs();
  if (inputs_.empty()) throw Error("the command that links {} names no object", name);
  for (const Padding& place : inputs_) {
    const fs::path input = link_.directory / link_.words[place.before];
    if (PathExists(input) && fs::last_write_time(input) > fs::last_write_time(file))
      throw Error("{} is newer than {}", input.filename().string(), name);
  }

  const fs::path root = CacheRoot(project.settings.cache);
  entry_ = root / kTreesFolder /
           KeyOfTree(root, {{"layouts", HashUnlessKnown(file)},
                            {"command", HashText(Join(link_.words, "\n"))}});
  const bool is_new = !PathExists(entry_);
  in_use_ = EnterEntry(root, entry_, project.suite.source_dir, "", ThisRunId());
  if (is_new) TrimRebuilds(root, project.settings.cache_limit_bytes, ThisRunId());
  // GCC optimises at the link also without being asked there.
  const bool asks_for_lto = std::any_of(link_.words.begin(), link_.words.end(),
                                        [](const auto& word) { return word.starts_with("-flto"); });
  if (!asks_for_lto && TakeOutItsObject(address)) return;
  if (TakeOptimisedObjects() || asks_for_lto) TakeOutItsObject(address);
}

void Relinker::FindInputs() {
  inputs_.clear();
  for (std::size_t i = 1; i < link_.words.size(); ++i) {
    if (IsLinkInput(link_.words[i]) && link_.words[i - 1] != "-Xlinker") inputs_.push_back({i});
  }
}

// Link-time optimisation makes the code during the link, where no padding reaches. So one link
// keeps those objects, and the others start from them.
bool Relinker::TakeOptimisedObjects() {
  const fs::path folder = entry_ / "optimised";
  if (!PathExists(folder)) KeepOptimisedObjects(link_, folder);
  std::vector<fs::path> objects = ChildrenOf(folder);
  if (objects.empty()) return false;
  std::sort(objects.begin(), objects.end());
  std::vector<std::string>& words = link_.words;
  words.insert(words.begin() + static_cast<std::ptrdiff_t>(inputs_.front().before), objects.begin(),
               objects.end());
  std::erase_if(words, [&](const std::string& word) {
    return IsLinkInput(word) && word.ends_with(".o") && AwaitsOptimisation(link_.directory / word);
  });
  // They hold what was inline in several objects as plain definitions.
  words.insert(words.end(), {"-fno-lto", "-Wl,--allow-multiple-definition"});
  FindInputs();
  return true;
}

// Aligned code in its section, or before it in a static library, would swallow the padding.
bool Relinker::TakeOutItsObject(std::uint64_t near) {
  FindFunction(near);
  std::vector<std::string>& words = link_.words;
  const std::size_t place = placing_.before;
  // A pointer to a member function must stay even.
  const fs::path file = FileOfInput(link_, words[place]);
  const std::optional<std::string> object =
      MovableObjectWith(file, symbol_, std::max<std::uint64_t>(step_, 2));
  if (!object) return false;
  if (words[place].ends_with(".o") && *object == ReadFile(file)) return true;
  const fs::path copy = entry_ / (HashText(*object) + ".o");
  if (!PathExists(copy)) WriteFileAtomically(copy, *object);
  if (words[place].ends_with(".o")) {
    words[place] = copy;
  } else {
    words.insert(words.begin() + static_cast<std::ptrdiff_t>(place), copy);
    for (Padding& input : inputs_) input.before += input.before > place ? 1 : 0;
  }
  FindFunction(address_);
  return true;
}

void Relinker::FindFunction(std::uint64_t near) {
  address_ = 0;
  // Some releases of mold drop the symbols with the debug information.
  const ElfFile marked(Link(inputs_, "-w"));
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
  return Link(paddings, "-Wl,--strip-debug");
}

fs::path Relinker::Link(const std::vector<Padding>& paddings, const char* option) {
  std::map<std::size_t, std::string, std::greater<>> sources;
  std::string all = Join(link_.words, "\n") + option;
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
  words.insert(words.end(), {"-w", option, "-o", linked});
  RunLinker(std::move(command), link_.build_dir, scratch.path());
  fs::create_directories(output.parent_path());
  fs::rename(linked, output);
  return output;
}

}  // namespace peakgate

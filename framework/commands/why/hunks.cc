#include "commands/why/hunks.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <sstream>

#include "core/system/content_hash.h"
#include "core/system/encoding.h"
#include "core/system/error.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "sides/changes/changed_files.h"
#include "sides/changes/tokens.h"
#include "store/git/git_command.h"

namespace peakgate::why {
namespace {

// Empty where the name is no file or link of that version.
fs::path FileOrLinkIn(const fs::path& root, const std::string& name) {
  const fs::path path = RealPath(root) / name;
  const fs::file_type type = TypeOfEntry(path);
  const bool is_there = (type == fs::file_type::regular || type == fs::file_type::symlink) &&
                        RealPath(path.parent_path()) == path.parent_path();
  return is_there ? path : fs::path();
}

// Empty for no file. Nothing for a link, and for a binary or huge file.
std::optional<std::string> TextToSplit(const fs::path& file) {
  constexpr std::uintmax_t kMostBytes = 16 << 20;
  if (file.empty()) return "";
  if (fs::is_symlink(file) || fs::file_size(file) > kMostBytes) return std::nullopt;
  std::string text = ReadFile(file);
  if (text.find('\0') != std::string::npos) return std::nullopt;
  return text;
}

// With their ends.
std::vector<std::string_view> WholeLinesOf(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

// With none of the user's settings, which could convert the files or reshape the output.
std::string GitDiffIn(const fs::path& folder, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"-c", "core.attributesFile=/dev/null", "diff", "--no-index",
                                       "--no-color", "--no-ext-diff", "--no-renames"});
  Command command = GitCommand(folder, arguments);
  std::erase_if(command.variables, [](const auto& variable) {
    return MatchesFilter(variable.first, "GIT_CONFIG_*:GIT_DIFF_OPTS:HOME:XDG_CONFIG_HOME");
  });
  command.variables["GIT_CONFIG_NOSYSTEM"] = "1";
  command.variables["GIT_CEILING_DIRECTORIES"] = folder.parent_path();
  const Captured run = RunCaptured(command);
  if (run.status.signal != 0 || run.status.code > 1)
    throw Error("git diff {}: {}", Describe(run.status), Printable(Trim(run.errors)));
  return run.output;
}

// Of "-12,3" or "+12".
LineRange ReadLineRange(std::istream& header) {
  LineRange range{.count = 1};
  char mark = 0;
  header >> mark >> range.first;
  if (header.peek() == ',') header >> mark >> range.count;
  // An empty range is named by the line before it.
  if (range.count > 0) --range.first;
  return range;
}

// Git takes any line that starts with a letter for a function's first, also one that sets a
// password. So only a name is taken from it, and only where it looks like a definition.
std::string NameDefinedIn(const std::string& heading, const std::string& file) {
  if (!IsCompiledSource(file) && !IsScript(file)) return "";
  const Tokens tokens = TokensOf(heading);
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    if (MatchesFilter(tokens[i - 1], "class:struct") && IsIdentifier(tokens[i])) return tokens[i];
    if (tokens[i] == "(") return IsIdentifier(tokens[i - 1]) ? tokens[i - 1] : "";
    if (tokens[i] == "=" || tokens[i] == "#") break;
  }
  return "";
}

std::string NameOfLines(const Hunk& hunk) {
  std::string name = fmt::format("{}:{}", hunk.file, hunk.after.first + 1);
  if (hunk.after.count > 1) name += fmt::format("-{}", hunk.after.first + hunk.after.count);
  const std::string function = NameDefinedIn(hunk.heading, hunk.file);
  return function.empty() ? name : fmt::format("{}  (near {})", name, function);
}

}  // namespace

Hunks::Hunks(const Versions& versions, fs::path scratch) : scratch_(std::move(scratch)) {
  fs::create_directories(scratch_);
  std::map<std::string, File> files;
  for (const std::string& name : versions.names) {
    files[name] = {name, name, FileOrLinkIn(versions.old_root, name),
                   FileOrLinkIn(versions.new_root, name)};
  }
  for (const auto& [name, old_name] : versions.old_names) {
    if (!files.contains(name) || !files.contains(old_name) || !files[name].before.empty() ||
        files[name].after.empty() || !files[old_name].after.empty())
      continue;
    files[name].old_name = old_name;
    files[name].before = files[old_name].before;
    files.erase(old_name);
  }
  for (const auto& [name, file] : files) AddFile(file);
}

void Hunks::AddFile(File file) {
  const bool is_renamed = file.name != file.old_name;
  if (!is_renamed && DescribeFileOrLink(file.before) == DescribeFileOrLink(file.after)) return;
  const std::optional<std::string> before = TextToSplit(file.before);
  const std::optional<std::string> after = TextToSplit(file.after);
  file.text = old_texts_.size();
  old_texts_.push_back(before.value_or(""));
  new_texts_.push_back(after.value_or(""));
  const std::string renamed = "renamed from " + file.old_name;
  if (file.before.empty() || file.after.empty() || !before || !after ||
      (before != after && !AddLines(file))) {
    std::string what = is_renamed ? renamed : "the whole file";
    if (file.before.empty()) what = "a new file";
    if (file.after.empty()) what = "a removed file";
    AddHunk(file, {.kind = Hunk::Kind::kWholeFile,
                   .name = fmt::format("{}  ({})", file.name, what),
                   .removed = old_texts_.back(),
                   .added = new_texts_.back()});
  } else if (is_renamed || IsExecutableFile(file.before) != IsExecutableFile(file.after)) {
    AddHunk(file, {.kind = Hunk::Kind::kName,
                   .name = fmt::format("{}  ({})", file.name, is_renamed ? renamed : "its mode")});
  }
  files_.push_back(std::move(file));
}

bool Hunks::AddLines(File& file) {
  // These are the hunks of a plain `git diff`, without their outer context.
  const std::string diff =
      GitDiffIn(scratch_, {"--text", "-U0", "--inter-hunk-context=6", file.before, file.after});
  std::vector<Hunk> hunks;
  for (const std::string_view line : WholeLinesOf(diff)) {
    if (line.starts_with("@@ ")) {
      std::istringstream header(std::string(line.substr(2)));
      Hunk& hunk = hunks.emplace_back();
      hunk.before = ReadLineRange(header);
      hunk.after = ReadLineRange(header);
      hunk.heading = Trim(line.substr(line.find("@@", 2) + 2));
    } else if (!hunks.empty() && (line[0] == '+' || line[0] == '-')) {
      (line[0] == '+' ? hunks.back().added : hunks.back().removed) += line.substr(1);
    }
  }
  for (Hunk& hunk : hunks) {
    hunk.file = file.name;
    hunk.name = NameOfLines(hunk);
    AddHunk(file, hunk);
  }
  return !hunks.empty();
}

void Hunks::AddHunk(File& file, Hunk hunk) {
  hunk.file = file.name;
  hunk.old_file = file.old_name;
  hunk.name = Printable(RepairUtf8(hunk.name));
  file.hunks.insert(hunks_.size());
  hunks_.push_back(std::move(hunk));
}

void Hunks::AddEdits(const File& file, const Subset& undone, TreeEdits& edits) const {
  edits[file.name] = edits[file.old_name] = fs::path();
  const std::size_t last = *file.hunks.rbegin();
  const bool is_as_it_was = undone.contains(last) && hunks_[last].kind != Hunk::Kind::kLines;
  const fs::path& model = is_as_it_was ? file.before : file.after;
  fs::path& source = edits[is_as_it_was ? file.old_name : file.name] = model;
  if (hunks_[last].kind == Hunk::Kind::kWholeFile) return;

  const std::vector<std::string_view> before = WholeLinesOf(old_texts_[file.text]);
  const std::vector<std::string_view> after = WholeLinesOf(new_texts_[file.text]);
  std::string text;
  std::size_t next = 0;
  for (const std::size_t index : file.hunks) {
    const Hunk& hunk = hunks_[index];
    if (hunk.kind != Hunk::Kind::kLines || !undone.contains(index)) continue;
    for (; next < hunk.after.first; ++next) text += after.at(next);
    for (std::size_t i = 0; i < hunk.before.count; ++i) text += before.at(hunk.before.first + i);
    next += hunk.after.count;
  }
  for (; next < after.size(); ++next) text += after[next];
  const bool runs = IsExecutableFile(model);
  source = scratch_ / (HashText(text) + (runs ? "x" : ""));
  if (PathExists(source)) return;
  WriteFileQuickly(source, text);
  if (runs) fs::permissions(source, fs::perms::owner_exec, fs::perm_options::add);
}

TreeEdits Hunks::EditsWithout(const Subset& undone) const {
  TreeEdits edits;
  for (const File& file : files_) AddEdits(file, undone, edits);
  return edits;
}

std::string Hunks::PatchThatUndoes(const Subset& undone) const {
  TreeEdits now;
  TreeEdits then;
  for (const File& file : files_) {
    if (std::none_of(file.hunks.begin(), file.hunks.end(),
                     [&](std::size_t index) { return undone.contains(index); }))
      continue;
    AddEdits(file, {}, now);
    AddEdits(file, undone, then);
  }
  const TemporaryFolder folder(scratch_);
  for (const char* side : {"a", "b"}) fs::create_directory(folder.path() / side);
  WriteEdits(now, folder.path() / "a");
  WriteEdits(then, folder.path() / "b");
  return GitDiffIn(folder.path(), {"--binary", "--no-prefix", "a", "b"});
}

}  // namespace peakgate::why

#include "subjects/fair_start.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <algorithm>
#include <utility>
#include "core/system/text.h"
#include "protocol/requests.h"
#include "store/project/used_files.h"
#include "store/redirect/file_log.h"
#include "store/redirect/redirect_table.h"

namespace peakgate {
namespace {

FileUse ReadLog(const fs::path& file) { return ParseFileLog(TryReadFile(file).value_or("")); }

void RemoveTemporaryFiles(const FileUse& use) {
  std::error_code gone;
  for (const fs::path& path : use.temporary) fs::remove_all(path, gone);
}

void RemoveTemporaryFilesInLog(const std::string& log) { RemoveTemporaryFiles(ReadLog(log)); }

// Each path leads to itself.
std::string RedirectsToNowhere(const std::string& redirects) {
  const std::vector<std::string> lines = Split(redirects, '\n');
  std::string text;
  for (std::size_t i = 0; i < lines.size(); i += 2) {
    text +=
        fmt::format("{}\n{}\n", lines[i], lines[i].substr(0, lines[i].find_last_not_of('/') + 1));
  }
  return text;
}

std::vector<std::string> SearchOf(const Side& side) {
  const Variables& variables = side.command.variables;
  const auto found = variables.find("LD_LIBRARY_PATH");
  return Split(found == variables.end() ? "" : found->second, ':');
}

}  // namespace

FileLog::FileLog(std::shared_ptr<const TemporaryFolder> folder, fs::path file,
                 std::shared_ptr<FileUse> sum)
    : folder_(std::move(folder)),
      file_(std::move(file)),
      sum_(std::move(sum)),
      last_resort_(std::in_place, RemoveTemporaryFilesInLog, file_) {
  const Descriptor empty(::open(file_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
}

FileLog::FileLog(const FileLog& parent, std::shared_ptr<FileUse> sum)
    : folder_(parent.folder_),
      file_(parent.file_),
      sum_(std::move(sum)),
      parents_bytes_(fs::file_size(file_)) {}

FileLog::~FileLog() {
  const FileUse use = Read();
  RemoveTemporaryFiles(use);
  if (sum_) sum_->Add(use);
  std::error_code gone;
  if (parents_bytes_) {
    fs::resize_file(file_, *parents_bytes_, gone);
  } else {
    fs::remove(file_, gone);
  }
  if (use.redirected.empty()) return;
  const std::string copies = file_.native() + kPrivateCopyInfix;
  for (const fs::directory_entry& entry : fs::directory_iterator(file_.parent_path(), gone)) {
    if (entry.path().native().starts_with(copies)) fs::remove(entry.path(), gone);
  }
}

FileUse FileLog::Read() const { return ReadLog(file_); }

FairStart::FairStart(const Project& project)
    : project_(&project),
      library_(PathExists(project.suite.redirect_library) ? project.suite.redirect_library
                                                          : OwnRedirectLibrary()) {}

// One for all, since its name is part of a command that a fork server must know again.
const fs::path& FairStart::Scratch() {
  static std::weak_ptr<const TemporaryFolder> in_use;
  if (!scratch_) scratch_ = in_use.lock();
  if (!scratch_) in_use = scratch_ = std::make_shared<TemporaryFolder>();
  return scratch_->path();
}

void FairStart::Preload(Command& command) {
  if (!library_.empty()) PreloadRedirectLibrary(library_, Scratch(), command.variables);
}

void FairStart::MakeAlike(Side& a, Side& b) {
  Preload(a.command);
  Preload(b.command);
  for (const auto& [side, other] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    Variables& variables = side->command.variables;
    if (other->command.variables.contains(kRedirectsVariable)) {
      variables.emplace(kRedirectsVariable,
                        RedirectsToNowhere(other->command.variables.at(kRedirectsVariable)));
    }
    // A program that a workload starts looks through each for each of its libraries.
    for (std::size_t count = SearchOf(*side).size(); count < SearchOf(*other).size(); ++count) {
      const fs::path empty = Scratch() / fmt::format("empty-{}", count);
      if (empty.native().find_first_of(":;") != std::string::npos) break;
      fs::create_directories(empty);
      std::string& search = variables["LD_LIBRARY_PATH"];
      search += (search.empty() ? "" : ":") + empty.native();
    }
  }
}

std::unique_ptr<FileLog> FairStart::Prepare(const Side& side, Command& command) {
  Preload(command);
  static int logs = 0;
  const fs::path log = Scratch() / fmt::format("files-{:08}", ++logs);
  std::vector<fs::path> folders = FoldersOf(*project_);
  if (const OldProgram* old = side.old_program) {
    folders.insert(folders.end(),
                   {old->folder, old->recorded_folders.source, old->recorded_folders.build});
    const fs::path root =
        project_->repository ? project_->repository->Root() : project_->suite.source_dir;
    command.variables[kGuardVariable] =
        root.native() + "\n" + RealPath(project_->suite.build_dir).native();
  }
  std::string& setting = command.variables[kFileLogVariable] = log;
  for (const fs::path& folder : folders) {
    if (folder.has_relative_path()) setting += "\n" + folder.native();
  }
  if (GetVariable(kRecordingVariable)) command.variables[kLogInputsVariable] = "1";
  MoveStack(command);
  return std::make_unique<FileLog>(scratch_, log, side.files);
}

bool FairStart::HookAllocator(Side& side) {
  const fs::path hooks = library_.parent_path() / "libpeakgate_heap.so";
  if (library_.empty() || !PathExists(hooks)) return false;
  // Ahead of an allocator that is preloaded too.
  Variables& variables = side.command.variables;
  const std::string others = std::exchange(variables["LD_PRELOAD"], "");
  PreloadRedirectLibrary(hooks, Scratch(), variables);
  if (!others.empty()) variables["LD_PRELOAD"] += ":" + others;
  return true;
}

void FairStart::MoveStack(Command& command) {
  constexpr std::size_t kPageBytes = 4096;
  command.variables["PEAKGATE_INTERNAL_PADDING"] = std::string(random_() % kPageBytes, '.');
}

}  // namespace peakgate

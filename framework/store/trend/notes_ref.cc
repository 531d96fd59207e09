#include "store/trend/notes_ref.h"

#include <algorithm>
#include <random>
#include <thread>

#include "core/system/error.h"
#include "core/system/file_lock.h"
#include "core/system/text.h"
#include "store/git/git_command.h"

namespace peakgate {
namespace {

constexpr const char* kFetchedNotesRef = "refs/peakgate/fetched-notes";

// A runner has no git identity.
Command NotesCommand(const Repository& repository, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"notes", "--ref", kNotesRef});
  Command command = GitCommand(repository.Root(), arguments);
  for (const std::string role : {"GIT_AUTHOR", "GIT_COMMITTER"}) {
    command.variables[role + "_NAME"] = "peakgate";
    command.variables[role + "_EMAIL"] = "peakgate@localhost";
  }
  return command;
}

// `git notes` moves its ref without looking whether another process has.
FileLock LockNotes(const Repository& repository) { return FileLock(repository.CommonFolder()); }

std::string WriteBlob(const Repository& repository, const std::string& content) {
  const Captured run =
      RunCaptured(GitCommand(repository.Root(), {"hash-object", "-w", "--stdin"}), content);
  if (!run.status.ok())
    throw Error("{}: cannot write a note: {}", repository.Root().string(), TailOf(run.errors));
  return std::string(Trim(run.output));
}

Captured AskRemote(const Repository& repository, const std::vector<std::string>& arguments) {
  constexpr Seconds kPatience{600};
  return RunCapturedWithin(GitCommand(repository.Root(), arguments), kPatience,
                           "git " + arguments.front());
}

[[noreturn]] void FailAtRemote(const char* verb, const Captured& run, const std::string& remote) {
  std::string errors = run.errors;
  const std::size_t scheme = remote.find("://");
  if (const std::size_t at = remote.rfind('@'); at != std::string::npos && scheme < at)
    errors = ReplaceAll(errors, remote.substr(scheme + 3, at - scheme - 2), "");
  throw Error("cannot {} {}:\n{}", verb, kNotesRef, TailOf(errors));
}

// Returns the remote's tip, which is empty before its first note.
std::string FetchAndMerge(const Repository& repository, const std::string& remote) {
  const Captured listed = AskRemote(repository, {"ls-remote", "--", remote, kNotesRef});
  if (!listed.status.ok()) FailAtRemote("fetch", listed, remote);
  if (listed.output.find(fmt::format("\t{}\n", kNotesRef)) == std::string::npos) return "";

  const FileLock lock = LockNotes(repository);
  const Captured fetched =
      AskRemote(repository, {"fetch", "--quiet", "--no-tags", "--no-recurse-submodules",
                             "--no-auto-gc", "--no-write-fetch-head", "--refmap=", "--", remote,
                             fmt::format("+{}:{}", kNotesRef, kFetchedNotesRef)});
  if (!fetched.status.ok()) FailAtRemote("fetch", fetched, remote);
  std::string tip = GitLine(GitCommand(repository.Root(), {"rev-parse", kFetchedNotesRef}));
  GitOutput(
      NotesCommand(repository, {"merge", "--quiet", "--strategy=cat_sort_uniq", kFetchedNotesRef}));
  GitOutput(GitCommand(repository.Root(), {"update-ref", "-d", kFetchedNotesRef}));
  return tip;
}

}  // namespace

std::map<std::string, std::string> ListNotes(const Repository& repository) {
  std::map<std::string, std::string> notes;
  for (const std::string& line : Split(GitOutput(NotesCommand(repository, {"list"})), '\n')) {
    const std::vector<std::string> ids = Split(line, ' ');
    if (ids.size() == 2 && ids[0] != ids[1]) notes[ids[1]] = ids[0];
  }
  return notes;
}

void AddToNote(const Repository& repository, const std::string& commit, NotedRun run) {
  run.tree = GitLine(GitCommand(repository.Root(), {"rev-parse", commit + "^{tree}"}));
  const FileLock lock = LockNotes(repository);
  const auto set_note = [&](const std::string& object, const std::string& blob) {
    GitOutput(NotesCommand(repository, {"add", "--force", "--reuse-message", blob, object}));
  };
  const auto note_of = [&](const std::string& object) {
    return std::string(Trim(RunCaptured(NotesCommand(repository, {"list", object})).output));
  };
  // As its own note, the list is pushed and fetched with the others.
  const std::string list = WriteBlob(repository, FormatWorkloadList(run));
  if (note_of(list) != list) set_note(list, list);

  const std::string line = FormatNoteLine(run, list);
  const std::string note = note_of(commit);
  const std::string before = note.empty() ? "" : repository.ReadObject(note);
  if (("\n" + before).find("\n" + line) != std::string::npos) return;
  set_note(commit, WriteBlob(repository, line + before));
}

void FetchNotes(const Repository& repository, const std::string& remote) {
  FetchAndMerge(repository, remote);
}

void PushNotes(const Repository& repository, const std::string& remote) {
  // Each lost race is another job's success, so this many jobs can push at once.
  constexpr int kMostTries = 200;
  // A refusal while the ref stands still is no race, unless another push held its lock.
  constexpr int kMostRefusals = 3;
  std::random_device random;
  std::optional<std::string> last_tip;
  for (int tries = 1, refusals = 0;; ++tries) {
    const Captured pushed =
        AskRemote(repository, {"push", "--quiet", "--no-follow-tags", "--recurse-submodules=no",
                               "--", remote, fmt::format("{0}:{0}", kNotesRef)});
    if (pushed.status.ok()) return;
    if (tries == kMostTries || refusals == kMostRefusals) FailAtRemote("push", pushed, remote);
    std::this_thread::sleep_for(std::chrono::milliseconds(random() % (100U * std::min(tries, 20))));
    const std::string tip = FetchAndMerge(repository, remote);
    refusals = tip == last_tip ? refusals + 1 : 0;
    last_tip = tip;
  }
}

}  // namespace peakgate

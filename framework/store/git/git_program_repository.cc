#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <iterator>

#include "core/system/error.h"
#include "core/system/text.h"
#include "store/git/back_ends.h"
#include "store/git/commit_id.h"
#include "store/git/git_command.h"

namespace peakgate {
namespace {

// One `git cat-file --batch`, since a process for each object would cost a millisecond.
class ObjectServer {
 public:
  explicit ObjectServer(const fs::path& root) : root_(root) {
    // Unlike a pipe, a socket can be written to without SIGPIPE when git has died.
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      throw Error("cannot make a channel to git: {}", ErrnoText(errno));
    }
    socket_ = Descriptor(ends[0]);
    const Descriptor theirs(ends[1]);
    child_ = std::make_unique<Child>(
        // A walk needs only the last few trees, and git would keep 96 MiB of them.
        GitCommand(root, {"-c", "core.deltaBaseCacheLimit=24m", "cat-file", "--batch"}),
        ChildOptions{.input = theirs.get(), .output = theirs.get(), .errors = errors_.get()});
  }

  // The answer is "<id> <type> <size>\n<body>\n" or "<id> missing\n".
  std::string Read(const std::string& id) {
    const std::string request = id + "\n";
    if (TEMP_FAILURE_RETRY(::send(socket_.get(), request.data(), request.size(), MSG_NOSIGNAL)) <
        0) {
      Fail(id);
    }
    std::string answer;
    while (answer.find('\n') == std::string::npos) Receive(id, answer);
    const std::size_t start = answer.find('\n') + 1;
    const std::vector<std::string> header = Split(std::string_view(answer).substr(0, start), ' ');
    if (header.size() != 3) Fail(id);
    const auto size = static_cast<std::size_t>(ParseNumber(header[2]).value_or(0));
    while (answer.size() <= start + size) Receive(id, answer);
    return answer.substr(start, size);
  }

 private:
  void Receive(const std::string& id, std::string& answer) const {
    std::array<char, 65536> block;
    const ssize_t count = TEMP_FAILURE_RETRY(::read(socket_.get(), block.data(), block.size()));
    if (count <= 0) Fail(id);
    answer.append(block.data(), static_cast<std::size_t>(count));
  }

  [[noreturn]] void Fail(const std::string& id) const {
    throw Error("{}: git cannot read the object {}; fetch it, or run `git fsck`. {}",
                root_.string(), id, Trim(ReadMemoryFile(errors_)));
  }

  fs::path root_;
  Descriptor errors_ = MakeMemoryFile();
  Descriptor socket_;
  std::unique_ptr<Child> child_;
};

class GitProgramRepository : public Repository {
 public:
  explicit GitProgramRepository(fs::path root) : root_(std::move(root)) {}

  fs::path Root() const override { return root_; }
  std::optional<std::string> Head() const override { return Resolve("HEAD"); }

  bool HasOwnCommit(const std::string& commit) const override {
    if (!IsCommitId(commit)) return false;
    // With --missing, a partial clone does not ask its remote for the commit.
    const Captured run =
        RunCaptured(Git({"rev-list", "--missing=allow-any", "--no-walk", commit, "--"}));
    return run.status.ok() && Trim(run.output) == commit;
  }

  std::optional<std::string> Resolve(const std::string& revision) const override {
    if (revision.empty() || revision.starts_with('-')) return std::nullopt;
    // Two steps, since a suffix would become part of a revision such as ":/text".
    auto object = IdFrom({"rev-parse", "--verify", "--quiet", revision});
    if (!object || revision == "HEAD") return object;
    return IdFrom({"rev-parse", "--verify", "--quiet", *object + "^{commit}"});
  }

  std::optional<std::string> MergeBase(const std::string& a, const std::string& b) const override {
    return IdFrom({"merge-base", "--", a, b});
  }

  std::vector<std::string> CommitsAfter(const std::string& base,
                                        const std::string& tip) const override {
    return Split(GitOutput(Git({"rev-list", tip, "^" + base, "--"})), '\n');
  }

  std::vector<CommitInfo> ReadCommits(const std::string& commit, int limit) const override {
    const std::string count = fmt::format("--max-count={}", limit + 1);
    std::vector<CommitInfo> commits;
    for (const std::string& line : Split(
             GitOutput(Git({"rev-list", "--timestamp", "--parents", count, commit, "--"})), '\n')) {
      const std::vector<std::string> words = Split(line, ' ');
      if (words.size() < 2) continue;
      commits.push_back({.id = words[1],
                         .time = static_cast<std::int64_t>(ParseNumber(words[0]).value_or(0)),
                         .parents = {std::next(words.begin(), 2), words.end()}});
    }
    return commits;
  }

  std::string ReadOwnObject(const std::string& id) const override {
    if (!IsCommitId(id)) throw Error("\"{}\" is not a full object id", Printable(id));
    // A server that failed is not kept.
    auto server = server_ ? std::move(server_) : std::make_unique<ObjectServer>(root_);
    std::string body = server->Read(id);
    server_ = std::move(server);
    return body;
  }

  std::vector<std::string> AllModifiedFiles() const override {
    std::vector<std::string> files =
        Split(GitOutput(Git({"status", "--porcelain", "-z", "--no-renames", "--untracked-files=no",
                             "--ignore-submodules=untracked"})),
              '\0');
    for (std::string& file : files) file.erase(0, std::string_view("XY ").size());
    return files;
  }

  fs::path CommonFolder() const override {
    return root_ / GitLine(Git({"rev-parse", "--git-common-dir"}));
  }

 private:
  Command Git(const std::vector<std::string>& arguments) const {
    return GitCommand(root_, arguments);
  }

  std::optional<std::string> IdFrom(const std::vector<std::string>& arguments) const {
    const Captured run = RunCaptured(Git(arguments));
    const std::string_view id = Trim(run.output);
    if (!run.status.ok() || !IsCommitId(id)) return std::nullopt;
    return std::string(id);
  }

  fs::path root_;
  mutable std::unique_ptr<ObjectServer> server_;
};

}  // namespace

std::unique_ptr<Repository> OpenWithGitProgram(const fs::path& folder) {
  try {
    const fs::path root = GitLine(GitCommand(folder, {"rev-parse", "--show-toplevel"}));
    return std::make_unique<GitProgramRepository>(fs::weakly_canonical(root));
  } catch (const Error& error) {
    const std::string_view cause = error.what();
    if (cause.find("not a git repository (or any") != std::string_view::npos) return nullptr;
    throw Error("cannot open the git repository: {}", cause);
  }
}

}  // namespace peakgate

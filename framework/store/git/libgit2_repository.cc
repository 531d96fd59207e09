#include <git2.h>

#include <charconv>

#include "base/variables.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "store/git/back_ends.h"
#include "store/git/commit_id.h"

// Null unless the program is linked with LeakSanitizer.
extern "C" {
__attribute__((weak)) void __lsan_disable();  // NOLINT(readability-identifier-naming)
__attribute__((weak)) void __lsan_enable();   // NOLINT(readability-identifier-naming)
}

namespace peakgate {
namespace {

template <auto Free>
struct GitFree {
  template <typename T>
  void operator()(T* handle) const {
    Free(handle);
  }
};
template <typename T, auto Free>
using GitHandle = std::unique_ptr<T, GitFree<Free>>;
using RepositoryHandle = GitHandle<git_repository, git_repository_free>;
using ObjectHandle = GitHandle<git_object, git_object_free>;

// Calls a libgit2 function whose first argument takes a new handle. Null when it fails.
template <typename Handle, typename Function, typename... Arguments>
Handle MakeHandle(Function function, Arguments... arguments) {
  typename Handle::pointer raw = nullptr;
  return Handle(function(&raw, arguments...) == 0 ? raw : nullptr);
}

// libgit2 1.5 with PCRE2 leaks whenever a pattern does not match, as among a repository's
// extensions or submodules. That must not fail a user's sanitizer build.
class Libgit2LeakScope {
 public:
  Libgit2LeakScope() {
    if (__lsan_disable != nullptr) __lsan_disable();
  }
  Libgit2LeakScope(const Libgit2LeakScope&) = delete;
  Libgit2LeakScope& operator=(const Libgit2LeakScope&) = delete;
  ~Libgit2LeakScope() {
    if (__lsan_enable != nullptr) __lsan_enable();
  }
};

// libgit2 reads the system's certificates on every start, so it is started once and left running.
bool StartLibgit2() {
  static const bool started = git_libgit2_init() > 0;
  return started;
}

// libgit2 cannot fetch what such a clone lacks.
bool IsPartialClone(git_repository* repository) {
  const auto config =
      MakeHandle<GitHandle<git_config, git_config_free>>(git_repository_config, repository);
  const auto is_promise = [](const git_config_entry* entry, void* /*payload*/) {
    return MatchesFilter(entry->name, "remote.*.promisor:extensions.partialclone") ? 1 : 0;
  };
  return !config || git_config_foreach(config.get(), is_promise, nullptr) != 0;
}

// The header is "tree <id>", any "parent <id>", "author ...", "committer <who> <seconds> <zone>".
CommitInfo ParseCommitHeader(const std::string& id, std::string_view body) {
  constexpr std::string_view kParent = "parent ";
  CommitInfo commit{.id = id};
  while (!body.empty() && body.front() != '\n') {
    const std::string_view line = body.substr(0, body.find('\n'));
    body.remove_prefix(std::min(line.size() + 1, body.size()));
    if (line.starts_with(kParent)) commit.parents.emplace_back(line.substr(kParent.size()));
    if (line.starts_with("committer ")) {
      const std::string_view time = Trim(line.substr(line.rfind('>') + 1));
      std::from_chars(time.data(), time.data() + time.size(), commit.time);
      break;
    }
  }
  return commit;
}

class Libgit2Repository : public Repository {
 public:
  explicit Libgit2Repository(RepositoryHandle handle)
      : handle_(std::move(handle)), root_(fs::canonical(git_repository_workdir(handle_.get()))) {}

  fs::path Root() const override { return root_; }
  fs::path CommonFolder() const override { return git_repository_commondir(handle_.get()); }

  std::optional<std::string> Head() const override {
    git_oid id;
    const int status = git_reference_name_to_id(&id, handle_.get(), "HEAD");
    if (status == GIT_ENOTFOUND || status == GIT_EUNBORNBRANCH) return std::nullopt;
    Check(status == 0, "read HEAD");
    return git_oid_tostr_s(&id);
  }

  bool HasOwnCommit(const std::string& commit) const override {
    return IsCommitId(commit) && Resolve(commit) == commit;
  }

  std::optional<std::string> Resolve(const std::string& revision) const override {
    if (revision.empty() || revision.starts_with('-')) return std::nullopt;
    const auto object =
        MakeHandle<ObjectHandle>(git_revparse_single, handle_.get(), revision.c_str());
    if (!object) return std::nullopt;
    const auto commit = MakeHandle<ObjectHandle>(git_object_peel, object.get(), GIT_OBJECT_COMMIT);
    if (!commit) return std::nullopt;
    return git_oid_tostr_s(git_object_id(commit.get()));
  }

  std::optional<std::string> MergeBase(const std::string& a, const std::string& b) const override {
    if (const auto git = GitIfShallow()) return git->MergeBase(a, b);
    const git_oid one = ToOid(a);
    const git_oid two = ToOid(b);
    git_oid base;
    const int status = git_merge_base(&base, handle_.get(), &one, &two);
    if (status == GIT_ENOTFOUND) return std::nullopt;
    Check(status == 0, "find a merge base");
    return git_oid_tostr_s(&base);
  }

  std::vector<std::string> CommitsAfter(const std::string& base,
                                        const std::string& tip) const override {
    if (const auto git = GitIfShallow()) return git->CommitsAfter(base, tip);
    const auto walk =
        MakeHandle<GitHandle<git_revwalk, git_revwalk_free>>(git_revwalk_new, handle_.get());
    Check(walk && git_revwalk_push_range(walk.get(), (base + ".." + tip).c_str()) == 0,
          "walk the history");
    std::vector<std::string> commits;
    git_oid id;
    int status = 0;
    while ((status = git_revwalk_next(&id, walk.get())) == 0) {
      commits.emplace_back(git_oid_tostr_s(&id));
    }
    Check(status == GIT_ITEROVER, "walk the history");
    return commits;
  }

  std::vector<CommitInfo> ReadCommits(const std::string& commit, int /*limit*/) const override {
    std::vector<CommitInfo> commits;
    commits.push_back(ParseCommitHeader(commit, ReadOwnObject(commit)));
    return commits;
  }

  std::string ReadOwnObject(const std::string& id) const override {
    const git_oid oid = ToOid(id);
    const auto object =
        MakeHandle<GitHandle<git_odb_object, git_odb_object_free>>(git_odb_read, Objects(), &oid);
    Check(object != nullptr, "read an object");
    return {static_cast<const char*>(git_odb_object_data(object.get())),
            git_odb_object_size(object.get())};
  }

  // libgit2 takes filtered files (Git LFS) and a sparse checkout for changes, cannot read a split
  // index, and lets a setting hide a changed submodule. So git has the last word on all but a
  // plainly clean tree.
  std::vector<std::string> AllModifiedFiles() const override {
    const std::optional<std::vector<std::string>> files = Status();
    if (files && files->empty() && !fs::exists(root_ / ".gitmodules")) return {};
    try {
      if (const auto git = OpenWithGitProgram(root_)) return git->AllModifiedFiles();
    } catch (const Error&) {
      if (!files) throw;
    }
    if (!files) throw Error("{}: cannot read the index; run `git status`", root_.string());
    return *files;
  }

 private:
  // The walks of libgit2 1.5 do not stop at the cut.
  std::unique_ptr<Repository> GitIfShallow() const {
    return ShallowCut().empty() ? nullptr : OpenWithGitProgram(root_);
  }

  std::optional<std::vector<std::string>> Status() const {
    git_status_options options{};
    git_status_options_init(&options, GIT_STATUS_OPTIONS_VERSION);
    std::vector<std::string> files;
    const auto add = [](const char* path, unsigned int /*status*/, void* list) {
      static_cast<std::vector<std::string>*>(list)->emplace_back(path);
      return 0;
    };
    const Libgit2LeakScope leaks;
    if (git_status_foreach_ext(handle_.get(), &options, add, &files) != 0) return std::nullopt;
    return files;
  }

  // libgit2 keeps each commit that it reads, and the only limit is one for the whole process. So a
  // long walk now and then starts with a new database.
  git_odb* Objects() const {
    constexpr std::size_t kReadsPerDatabase = 8192;
    if (!objects_ || ++reads_ % kReadsPerDatabase == 0) {
      objects_.reset();
      objects_ = MakeHandle<decltype(objects_)>(git_odb_open, (CommonFolder() / "objects").c_str());
      Check(objects_ != nullptr, "open the objects");
    }
    return objects_.get();
  }

  git_oid ToOid(const std::string& id) const {
    git_oid oid;
    if (!IsCommitId(id)) throw Error("\"{}\" is not a full object id", Printable(id));
    Check(git_oid_fromstrn(&oid, id.data(), id.size()) == 0, "read an object id");
    return oid;
  }

  void Check(bool succeeded, std::string_view action) const {
    if (succeeded) return;
    const git_error* error = git_error_last();
    throw Error("{}: cannot {}: {}; run `git fsck`", root_.string(), action,
                error != nullptr ? error->message : "libgit2 gave no cause");
  }

  RepositoryHandle handle_;
  fs::path root_;
  mutable GitHandle<git_odb, git_odb_free> objects_;
  mutable std::size_t reads_ = 0;
};

}  // namespace

std::unique_ptr<Repository> OpenWithLibgit2(const fs::path& folder) {
  if (!StartLibgit2()) return nullptr;
  const std::string ceilings = GetVariable("GIT_CEILING_DIRECTORIES").value_or("");
  const Libgit2LeakScope leaks;
  auto handle =
      MakeHandle<RepositoryHandle>(git_repository_open_ext, folder.c_str(), 0U, ceilings.c_str());
  if (!handle || git_repository_workdir(handle.get()) == nullptr || IsPartialClone(handle.get())) {
    return nullptr;
  }
  return std::make_unique<Libgit2Repository>(std::move(handle));
}

}  // namespace peakgate

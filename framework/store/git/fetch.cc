// Gets a commit that the clone lacks, without changing the clone.

#include "core/system/error.h"
#include "core/system/text.h"
#include "store/git/commit_id.h"
#include "store/git/git_command.h"
#include "store/git/repository.h"

namespace peakgate {
namespace {

using GitSettings = std::vector<std::pair<std::string, std::string>>;

// What it takes to reach the clone's remotes.
GitSettings SettingsOfRemotes(const fs::path& root) {
  GitSettings settings = {{"core.sshcommand", "ssh -o BatchMode=yes"}};
  for (const std::string& entry :
       Split(GitOutput(GitCommand(root, {"config", "-z", "--list"})), '\0')) {
    const std::size_t end = entry.find('\n');
    const std::string key = entry.substr(0, end);
    if (end != std::string::npos &&
        MatchesFilter(key, "remote.*.url:http.*:credential.*:url.*:protocol.*:core.sshcommand")) {
      settings.emplace_back(key, entry.substr(end + 1));
    }
  }
  return settings;
}

}  // namespace

void Repository::Fetch(const std::string& commit, const fs::path& folder) const {
  constexpr Seconds kPatience{300};
  constexpr std::size_t kSha256Digits = 64;
  if (!IsCommitId(commit)) throw Error("\"{}\" is not a full commit id", Printable(commit));
  fs::create_directories(folder);
  GitOutput(GitCommand(folder, {"init", "--quiet", "--template=",
                                commit.size() == kSha256Digits ? "--object-format=sha256"
                                                               : "--object-format=sha1"}));

  // They may hold a token, so they go through variables, and git's messages are not kept.
  const GitSettings settings = SettingsOfRemotes(Root());
  Variables variables = {{"GIT_CONFIG_COUNT", std::to_string(settings.size())}};
  std::vector<std::string> remotes;
  for (std::size_t i = 0; i < settings.size(); ++i) {
    const auto& [key, value] = settings[i];
    variables[fmt::format("GIT_CONFIG_KEY_{}", i)] = key;
    variables[fmt::format("GIT_CONFIG_VALUE_{}", i)] = value;
    if (!key.starts_with("remote.")) continue;
    const std::string name = key.substr(key.find('.') + 1, key.rfind('.') - key.find('.') - 1);
    remotes.insert(name == "origin" ? remotes.begin() : remotes.end(), name);
  }
  for (const std::string& remote : remotes) {
    Command command = GitCommand(
        Root(), {"--git-dir=" + (folder / ".git").native(), "-c", "core.hooksPath=/dev/null",
                 "fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules",
                 "--no-auto-gc", "--no-write-fetch-head", "--", remote, commit});
    for (const auto& [name, value] : variables) command.variables[name] = value;
    if (RunCapturedWithin(command, kPatience, "git fetch").status.ok()) return;
  }
  throw Error("no remote gave the commit {:.12}", commit);
}

}  // namespace peakgate

#include "commands/why/environment/package_swaps.h"

#include <fmt/format.h>
#include <algorithm>

#include "commands/why/environment/installation.h"
#include "core/system/content_hash.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "store/records/environment.h"

namespace peakgate::why {
namespace {

using Names = std::set<std::string>;

std::string VersionIn(const Installation& installation, const std::string& name) {
  const Package* package = installation.Find(name);
  return package == nullptr ? "" : package->Text();
}

std::string QuotedPath(const fs::path& path) { return ShellQuote(path.native()); }

class PackageSwapper {
 public:
  PackageSwapper(const Job& fast, const Job& slow)
      : slow_(ReadInstallation(slow)), fast_(ReadInstallation(fast, slow_.site)) {
    for (const Installation* side : {&fast_, &slow_}) {
      for (const auto& [name, package] : side->packages) {
        if (VersionIn(fast_, name) != VersionIn(slow_, name)) differing_.insert(name);
      }
    }
  }

  void AddTo(Swaps& swaps) const {
    const std::size_t before = swaps.list.size();
    std::vector<std::string> bound;
    Names left = differing_;
    std::erase_if(left, IsInterpreter);
    while (!left.empty()) {
      const Names tied = TakeTied(*left.begin(), left);
      if (!AnyFile(tied, [&](const std::string& file) { return IsUsed(file); })) {
        swaps.unused_packages += static_cast<int>(tied.size());
      } else if (fast_.site != slow_.site && AnyFile(tied, IsForOnePython)) {
        bound.insert(bound.end(), tied.begin(), tied.end());
      } else {
        swaps.list.push_back(SwapOfPackages(tied));
      }
    }
    if (!bound.empty()) {
      swaps.unswapped.push_back(
          Printable(fmt::format("the packages that are compiled for it ({})", Join(bound, ", "))));
    }
    for (const auto& [owner, files] : ChangedFiles())
      swaps.list.push_back(SwapOfFiles(owner, files));
    if (swaps.list.size() > before) swaps.files = slow_.files;
  }

 private:
  static bool IsInterpreter(const std::string& name) {
    return name == "python" || name == "python-abi" || name == "libpython";
  }
  static bool IsForOnePython(const std::string& file) {
    return MatchesPattern(file, "*.cpython-3*.so");
  }

  bool IsUsed(const std::string& file) const {
    return fast_.used.contains(file) || slow_.used.contains(file);
  }

  bool AnyFile(const Names& packages, const std::function<bool(const std::string&)>& holds) const {
    return std::ranges::any_of(packages, [&](const std::string& name) {
      return std::ranges::any_of(fast_.FilesOf(name), holds) ||
             std::ranges::any_of(slow_.FilesOf(name), holds);
    });
  }

  // Whether `a` asks for one build of `b`, as libcblas does of libblas, or is `b` under conda's
  // name.
  bool IsTiedTo(const std::string& a, const std::string& b) const {
    const auto pins = [&](const std::string& dependency) {
      const std::vector<std::string> parts = Split(dependency, ' ');
      return parts.size() == 3 && PackageName(parts[0]) == b && !parts[2].starts_with('*');
    };
    return std::ranges::any_of(std::array{fast_.Find(a), slow_.Find(a)}, [&](const Package* one) {
      return one != nullptr &&
             (one->aliases.contains(b) || std::ranges::any_of(one->depends, pins));
    });
  }

  // No installer would change one of these without the others.
  Names TakeTied(const std::string& first, Names& left) const {
    std::vector<std::string> tied = {first};
    left.erase(tied[0]);
    for (std::size_t i = 0; i < tied.size(); ++i) {
      std::erase_if(left, [&](const std::string& other) {
        if (!IsTiedTo(tied[i], other) && !IsTiedTo(other, tied[i])) return false;
        tied.push_back(other);
        return true;
      });
    }
    return {tied.begin(), tied.end()};
  }

  // The libraries that an installer would bring along. A Python module stays a difference of its
  // own, since it may be an optional one that makes another faster.
  void AddLacking(const std::string& name, Names& brought) const {
    const Package* package = fast_.Find(name);
    if (package == nullptr) return;
    const auto is_module = [](const std::string& file) { return file.ends_with(".py"); };
    for (const std::string& dependency : package->depends) {
      const std::string needed =
          PackageName(dependency.substr(0, dependency.find_first_of(" <>=!")));
      if (slow_.Find(needed) == nullptr && !IsInterpreter(needed) &&
          !AnyFile({needed}, is_module) && brought.insert(needed).second)
        AddLacking(needed, brought);
    }
  }

  Swap SwapOfPackages(const Names& packages) const {
    Swap swap;
    Names brought = packages;
    std::vector<std::string> texts;
    for (const std::string& name : packages) {
      AddLacking(name, brought);
      swap.removed.insert(slow_.FilesOf(name).begin(), slow_.FilesOf(name).end());
      texts.push_back(PackageDifference(name, VersionIn(fast_, name), VersionIn(slow_, name)).text);
    }
    for (const std::string& name : brought) {
      for (const std::string& file : fast_.FilesOf(name)) swap.added[file] = fast_.files.at(file);
    }
    swap.difference.name = Join(texts, "; ");
    swap.fixes = InstallCommands(packages);
    return swap;
  }

  std::vector<std::string> InstallCommands(const Names& packages) const {
    const std::string prefix = QuotedPath(slow_.prefix);
    const std::string python = QuotedPath(slow_.prefix / "bin/python");
    const bool has_conda = PathExists(slow_.prefix / "conda-meta");
    const auto pip = [&](const char* action) {
      return slow_.Find("pip") != nullptr ? fmt::format("{} -m pip {}", python, action)
                                          : fmt::format("uv pip {} --python {}", action, python);
    };
    std::map<std::string, std::string> operands;  // by command
    for (const std::string& name : packages) {
      const Package* was = fast_.Find(name);
      const Package* is = slow_.Find(name);
      if (was == nullptr) {
        operands[is->build.empty() ? pip("uninstall") : "conda remove --force -p " + prefix] +=
            " " + ShellQuote(CondaSpelling(slow_, name));
      } else if (has_conda && !was->build.empty()) {
        // Conda may still list its own package where pip has replaced it.
        const bool is_pips = is != nullptr && is->build.empty();
        if (is_pips) operands[pip("uninstall")] += " " + ShellQuote(name);
        operands[(is_pips ? "conda install --force-reinstall -p " : "conda install -p ") +
                 prefix] +=
            " " + ShellQuote(Join({CondaSpelling(fast_, name), was->version, was->build}, "="));
      } else {
        operands[pip("install")] += " " + ShellQuote(name + "==" + was->version);
      }
    }
    // Removals first: what they remove may have the same files.
    std::vector<std::string> commands;
    for (const auto& [command, words] : operands) {
      const bool installs = command.find(" install") != std::string::npos;
      commands.insert(installs ? commands.end() : commands.begin(), Printable(command + words));
    }
    return commands;
  }

  // To conda, "typing_extensions" and "typing-extensions" are two packages.
  static std::string CondaSpelling(const Installation& installation, const std::string& name) {
    const Package& package = *installation.Find(name);
    const std::string end = fmt::format("-{}-{}.json", package.version, package.build);
    for (const fs::path& entry : ChildrenOf(installation.prefix / "conda-meta")) {
      std::string spelling = entry.filename();
      if (!spelling.ends_with(end)) continue;
      spelling.resize(spelling.size() - end.size());
      if (PackageName(spelling) == name) return spelling;
    }
    return name;
  }

  bool IsSameFile(const std::string& name) const {
    if (!fast_.files.contains(name) || !slow_.files.contains(name)) return false;
    const PrefixFile& was = fast_.files.at(name);
    const PrefixFile& is = slow_.files.at(name);
    if (!was.link.empty() && !is.link.empty()) return was.link == is.link;
    return HasSameContent(was.source, fast_.prefix, is.source, slow_.prefix);
  }

  // Those that were changed by hand, or that no package lists, by their package or else their
  // module.
  std::map<std::string, Names> ChangedFiles() const {
    // The first three belong to the interpreter, and the others are read before the job starts.
    constexpr const char* kNotOfTheJob =
        "bin/python*:pyvenv.cfg:lib64:bin/activate*:etc/conda/*:conda?meta/*:*.dist?info/*";
    Names used = fast_.used;
    used.insert(slow_.used.begin(), slow_.used.end());
    std::map<std::string, Names> changed;
    for (const std::string& file : used) {
      std::string owner;
      for (const Installation* side : {&fast_, &slow_}) {
        if (side->owners.contains(file) && !differing_.contains(owner))
          owner = side->owners.at(file);
      }
      if (differing_.contains(owner) || MatchesFilter(file, kNotOfTheJob) || IsSameFile(file) ||
          (fast_.site != slow_.site && IsForOnePython(file)))
        continue;
      const bool is_module = !slow_.site.empty() && file.starts_with(slow_.site);
      if (owner.empty())
        owner = is_module ? file.substr(0, file.find('/', slow_.site.size())) : file;
      changed[owner].insert(file);
    }
    return changed;
  }

  Swap SwapOfFiles(const std::string& owner, const Names& files) const {
    Swap swap{.removed = files};
    for (const std::string& name : files) {
      const fs::path place = slow_.prefix / name;
      if (!fast_.files.contains(name)) {
        swap.fixes.push_back(Printable("rm " + QuotedPath(place)));
        continue;
      }
      swap.added[name] = fast_.files.at(name);
      // `cp` would write through a hard link into conda's cache, and so into other environments.
      swap.fixes.push_back(Printable(
          fmt::format("install -D {} {}", QuotedPath(swap.added[name].source), QuotedPath(place))));
    }
    std::string text = fmt::format(
        "{} {}", owner, swap.added.empty() ? "was not there" : "differs, and is in no package");
    if (const Package* package = slow_.Find(owner)) {
      text = fmt::format("{} is {} on both sides, but differs in {}{}", owner, package->version,
                         *files.begin(),
                         files.size() > 1 ? fmt::format(" and {} more", files.size() - 1) : "");
    }
    swap.difference = {Printable(text), kSuspect};
    return swap;
  }

  Installation slow_;
  Installation fast_;
  Names differing_;  // in their version or build
};

}  // namespace

void AddPackageSwaps(const Job& fast, const Job& slow, Swaps& swaps) {
  PackageSwapper(fast, slow).AddTo(swaps);
}

bool HasSameContent(const fs::path& a, const fs::path& prefix_of_a, const fs::path& b,
                    const fs::path& prefix_of_b) {
  std::error_code ignored;
  if (fs::equivalent(a, b, ignored)) return true;
  if (!fs::is_regular_file(a, ignored) || !fs::is_regular_file(b, ignored))
    return fs::status(a, ignored).type() == fs::status(b, ignored).type();
  if (HashUnlessKnown(a) == HashUnlessKnown(b)) return true;
  if (prefix_of_a.empty() || prefix_of_b.empty() ||
      std::max(fs::file_size(a), fs::file_size(b)) > kMaxTextFileBytes)
    return false;
  // In a binary, zero bytes fill the room that a shorter path leaves.
  const auto plain = [](const fs::path& file, const fs::path& prefix) {
    const std::string bytes = ReadFile(file);
    std::string rest;
    std::size_t start = 0;
    for (std::size_t at = 0; (at = bytes.find(prefix.native(), start)) != std::string::npos;) {
      rest.append(bytes, start, at - start);
      const std::size_t end = std::min(bytes.find('\0', at), bytes.size());
      rest += ReplaceAll(bytes.substr(at, end - at), prefix.native(), "");
      start = std::min(bytes.find_first_not_of('\0', end), bytes.size());
    }
    return rest.append(bytes, start);
  };
  return plain(a, prefix_of_a) == plain(b, prefix_of_b);
}

}  // namespace peakgate::why

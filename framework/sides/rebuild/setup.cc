#include "sides/rebuild/setup.h"

#include <algorithm>

#include "core/settings/suite_list.h"
#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "observe/tracer/tracer.h"
#include "sides/rebuild/builder.h"
#include "store/records/environment.h"

namespace peakgate {
namespace {

// An entry that was set up has this file, with
//   read PATH      the content of each file or folder of the commit that the command read or sought
//   started PATH   the stamp of each installed Python that it ran
//   made PATH      each environment, and each other file
//   identity       the project and the command, if it has only environments that fit any commit
// The paths that it read and made are from the tree's root.
fs::path OfferOf(const fs::path& entry) { return entry / "setup"; }

std::string ContentOfSetupInput(const fs::path& path) {
  std::error_code absent;
  if (fs::is_regular_file(path, absent)) return HashUnlessKnown(path);
  std::string names = HasEntry(path) ? "folder" : "";
  for (const fs::path& child : ChildrenOf(path)) names += "/" + child.filename().native();
  return HashText(names);
}

bool FitsCommit(const Fields& offer, const fs::path& lender_root, const Checkout& old) {
  const auto all = [&](const char* prefix, const auto& holds) {
    const Fields fields = FieldsUnder(offer, prefix);
    return std::all_of(fields.begin(), fields.end(),
                       [&](const auto& field) { return holds(field.first, field.second); });
  };
  return all("read ",
             [&](const std::string& name, const std::string& content) {
               return ContentOfSetupInput(old.root / name) == content;
             }) &&
         all("started ", [](const std::string& path,
                            const std::string& stamp) { return StampOfFile(path) == stamp; }) &&
         all("made ", [&](const std::string& name, const std::string& /*nothing*/) {
           return IsPackageEnvironment(lender_root / name) && !HasEntry(old.root / name) &&
                  IsInside((old.root / name).parent_path(), old.root);
         });
}

fs::path BorrowEnvironments(const std::string& identity, const Checkout& old,
                            const fs::path& entry) {
  for (const fs::path& other : ChildrenOf(entry.parent_path())) {
    const Fields offer = ReadFields(OfferOf(other)).value_or(Fields());
    const fs::path root = Rebase(old.root, entry, other).value();
    if (FieldOf(offer, "identity") != identity || !FitsCommit(offer, root, old)) continue;
    for (const auto& [name, nothing] : FieldsUnder(offer, "made ")) {
      fs::create_directories((old.root / name).parent_path());
      fs::create_directory_symlink(root / name, old.root / name);
    }
    Fields borrowed = offer;
    borrowed.erase("identity");
    WriteFields(OfferOf(entry), borrowed);
    return other;
  }
  return {};
}

// As after `pip install .` or `pip install -e .`: it then holds, or leads to, this commit's code.
bool HoldsTheProject(const fs::path& environment, const Checkout& old) {
  const std::string entry_name = old.base.parent_path().filename();  // also in a URL
  const auto names_tree = [&](const fs::path& file) {
    return TryReadFile(file).value_or("").find(entry_name) != std::string::npos;
  };
  for (const fs::path& version : ChildrenOf(environment / "lib")) {
    for (const fs::path& item : ChildrenOf(version / "site-packages")) {
      const fs::path origin = item / "direct_url.json";
      if (MatchesFilter(item.extension().native(), ".pth:.egg?link")
              ? names_tree(item)
              : names_tree(origin) && ReadFile(origin).find("dir_info") != std::string::npos)
        return true;
    }
  }
  return false;
}

// A virtual environment links to it, and breaks with its next version.
bool IsInstalledPython(const fs::path& program, const Checkout& old) {
  return !IsAtOrBelow(program, old.base) && program.filename().native().starts_with("python");
}

Fields DescribeSetup(const FileUse& use, const Checkout& old, const std::string& identity) {
  std::set<fs::path> made;
  bool can_lend = true;
  for (const std::set<fs::path>* paths : {&use.written, &use.updated}) {
    for (const fs::path& path : *paths) {
      const bool is_known = !made.empty() && IsAtOrBelow(path, *made.rbegin());
      if (is_known || !IsAtOrBelow(path, old.base) || !HasEntry(path)) continue;
      if (const fs::path folder = EnvironmentAround(path, old.root); !folder.empty()) {
        if (made.insert(folder).second) can_lend &= !HoldsTheProject(folder, old);
      } else if (TypeOfEntry(path) != fs::file_type::directory && path.filename() != ".gitignore") {
        made.insert(path);
        can_lend = false;
      }
    }
  }
  Fields offer;
  for (const fs::path& path : made) offer["made " + path.lexically_relative(old.root).native()];
  if (can_lend && !made.empty()) offer["identity"] = identity;
  std::set<fs::path> inputs = use.Inputs();
  inputs.insert(use.missing.begin(), use.missing.end());
  for (const fs::path& path : inputs) {
    // Python lists the folder that it starts in.
    const bool is_start = path == old.root || path == old.project;
    if (IsAtOrBelow(path, old.root) && !is_start && !use.IsOutput(path) &&
        !IsInPackagesBelow(old.root, path) && !IsAtOrBelow(path, old.root / ".git"))
      offer["read " + path.lexically_relative(old.root).native()] = ContentOfSetupInput(path);
  }
  for (const fs::path& program : use.programs) {
    if (IsInstalledPython(program, old))
      offer["started " + program.native()] = StampOfFile(program);
  }
  return offer;
}

// Such as an ignored folder of wheels. The guard keeps the command from writing through the link.
void LendPackageFiles(const std::string& line, const Checkout& today, const Checkout& old) {
  for (const std::string& word : Split(ReplaceAll(line, "=", " "), ' ')) {
    const fs::path path = PlainPath(RealPath(today.project) / word);
    const fs::path place = PlainPath(old.project / word);
    const std::vector<fs::path> files = ChildrenOf(path);
    const auto is_package = [](const fs::path& file) {
      return MatchesFilter(file.filename().native(), "*.whl:*.tar.gz:*.conda:*.tar.bz2");
    };
    if (HasEntry(place) || !IsInside(place.parent_path(), old.base) || !HasEntry(path) ||
        (!is_package(path) && std::none_of(files.begin(), files.end(), is_package)))
      continue;
    fs::create_directories(place.parent_path());
    fs::create_symlink(path, place);
  }
}

}  // namespace

Command SetupCommand(const std::string& line, const fs::path& project, const fs::path& ceiling,
                     const fs::path& scratch) {
  Command command = ListedCommand(line, project, ceiling);
  Variables& variables = command.variables;
  // An installer would take these for the place to install in.
  for (const char* name : {"VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"}) variables.erase(name);
  variables["TMPDIR"] = scratch;
  variables["PYTHONDONTWRITEBYTECODE"] = "1";
  if (!ceiling.empty())
    variables["MAMBA_REGISTER_ENVS"] = variables["CONDA_REGISTER_ENVS"] = "false";
  return command;
}

std::string WhySetupWasStopped(const fs::path& refused) {
  return fmt::format(
      R"(its "setup" was stopped before it changed {}; it must install into the project's )"
      "folder, as with .venv/bin/pip",
      Printable(refused.native()));
}

SetupUse SetupUseOf(const fs::path& entry) {
  const Fields fields = ReadFields(OfferOf(entry)).value_or(Fields());
  SetupUse use;
  for (const auto& [name, content] : FieldsUnder(fields, "read ")) use.read.insert(name);
  for (const auto& [name, nothing] : FieldsUnder(fields, "made ")) use.made.insert(name);
  return use;
}

fs::path SetUpTree(const RebuildRequest& request, const Checkout& today, const Checkout& old,
                   const fs::path& entry, BuildSteps& steps) {
  std::string line = SetupListedIn(old.project);
  if (line.empty()) line = SetupListedIn(today.project);
  if (line.empty()) return {};
  const std::string identity = HashText(RealPath(today.project).native() + "\n" + line);
  if (CanTrace()) LendPackageFiles(line, today, old);
  if (fs::path lender = BorrowEnvironments(identity, old, entry); !lender.empty()) {
    steps.AddDependency(OfferOf(lender));
    return lender;
  }
  if (request.progress) request.progress("Setting it up: " + Printable(line));
  const TemporaryFolder scratch(entry, "tmp-");
  FileUse use;
  ExitStatus status;
  try {
    status = steps.Install(SetupCommand(line, old.project, old.base, scratch.path()), entry, use);
  } catch (const RefusedChange& change) {
    throw Error("{}", WhySetupWasStopped(change.path()));
  }
  if (!status.ok())
    throw Error(R"(the "setup" of the commit {:.10} {})", request.commit, Describe(status));
  for (const fs::path& program : use.programs) {
    if (IsInstalledPython(program, old)) steps.AddDependency(program);
  }
  if (use.is_known) WriteFields(OfferOf(entry), DescribeSetup(use, old, identity));
  return {};
}

void ForgetSetup(const fs::path& entry) { fs::remove(OfferOf(entry)); }

std::shared_ptr<FileLock> UseLender(const fs::path& lender, const std::string& run_id) {
  if (lender.empty()) return nullptr;
  const FileLock no_sweep(lender.parent_path().parent_path() / kCacheLock, FileLock::Mode::kShared);
  return UseEntry(lender, run_id);
}

}  // namespace peakgate

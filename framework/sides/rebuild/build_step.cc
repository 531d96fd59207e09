#include "sides/rebuild/build_step.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <ctime>
#include <thread>

#include "core/system/error.h"
#include "core/system/paths.h"
#include "core/system/text.h"
#include "observe/tracer/tracer.h"
#include "protocol/requests.h"
#include "sides/rebuild/cmake_cache.h"

namespace peakgate {
namespace {

constexpr std::chrono::seconds kProgressInterval(5);

Descriptor OpenLog(const fs::path& log) {
  return Descriptor(::open(log.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
}

std::string LastLogLine(const Descriptor& log) {
  std::array<char, 1024> tail{};
  const off_t size = ::lseek(log.get(), 0, SEEK_END);
  const off_t start = std::max<off_t>(0, size - static_cast<off_t>(tail.size()));
  const ssize_t count = ::pread(log.get(), tail.data(), tail.size(), start);
  if (count <= 0) return "";
  const std::vector<std::string> lines =
      Split({tail.data(), static_cast<std::size_t>(count)}, '\n');
  return lines.empty() ? "" : Printable(Trim(lines.back()).substr(0, 120));
}

// Not the system's settings, which differ from host to host, nor what git or a cache holds.
bool CanChangeABuild(const fs::path& path) {
  const fs::file_type type = TypeOfEntry(path);
  if (type == fs::file_type::symlink)
    return !MatchesFilter(path.native(), "/etc/localtime:/etc/ssl/*:/etc/resolv.conf");
  return type == fs::file_type::regular &&
         !MatchesFilter(
             path.native(),
             "/etc/*:/run/*:/var/*:*/locale/*:*/zoneinfo/*:*.git/*:*/.gitconfig:*ccache/*");
}

// A password prompt stops a background group for ever.
bool WaitsForTerminal(const Child& child) {
  siginfo_t info{};
  return ::waitid(P_PID, static_cast<id_t>(child.pid()), &info, WSTOPPED | WNOHANG | WNOWAIT) ==
             0 &&
         info.si_pid != 0 && (info.si_status == SIGTTIN || info.si_status == SIGTTOU);
}

}  // namespace

void AppendToLog(const fs::path& log, std::string_view line) {
  if (const Descriptor file = OpenLog(log)) WriteAll(file.get(), std::string(line) + "\n");
}

Variables BuildVariables(const fs::path& folder, const Variables& overrides) {
  Variables variables = CurrentVariables();
  // What these gave today's build is in its CMake cache.
  std::erase_if(variables, [](const auto& entry) {
    return MatchesFilter(entry.first,
                         "CFLAGS:CXXFLAGS:CUDAFLAGS:HIPFLAGS:FFLAGS:ASMFLAGS:LDFLAGS:"
                         "CMAKE_BUILD_TYPE:CMAKE_CONFIGURATION_TYPES:CMAKE_TOOLCHAIN_FILE:"
                         "CMAKE_GENERATOR*:MAKEFLAGS:MFLAGS:MAKELEVEL:DESTDIR:"
                         "GIT_DIR:GIT_WORK_TREE:GIT_INDEX_FILE");
  });
  for (const auto& [name, value] : overrides) variables[name] = value;
  // An old side only serves measurements, so a project that builds peakgate need not build its
  // tool.
  variables[kOwnToolVariable] = ThisExecutable();
  variables["GIT_CEILING_DIRECTORIES"] = folder;
  variables["GIT_TERMINAL_PROMPT"] = "0";
  return variables;
}

std::vector<fs::path> PackageCachesOf(const Variables& variables) {
  std::vector<fs::path> folders;
  for (const auto& [name, value] : variables) {
    if (MatchesFilter(
            name, "*_CACHE_DIR:XDG_CACHE_HOME:CONDA_PKGS_DIRS:CONAN_HOME:UV_PYTHON_INSTALL_DIR") &&
        value.starts_with('/'))
      folders.push_back(RealPath(value));
  }
  // Where uv puts a Python that it downloads.
  if (variables.contains("HOME"))
    folders.push_back(RealPath(variables.at("HOME") + "/.local/share/uv/python"));
  return folders;
}

BuildSteps::BuildSteps(fs::path log, Progress progress, Guard guard, const Checkout& today,
                       const Checkout& tree)
    : log_(std::move(log)),
      progress_(std::move(progress)),
      guard_(std::move(guard)),
      to_tree_(WithoutBase(today), tree) {
  if (CanTrace()) dependencies_.emplace();
  // CI jobs keep these in the work tree, since they can save nothing else.
  Variables named = CurrentVariables();
  for (const auto& [name, entry] :
       ParseCMakeCache(TryReadFile(today.build / "CMakeCache.txt").value_or(""))) {
    if (!name.starts_with("CMAKE_")) named.emplace(name, entry.value);
  }
  for (const auto& [name, value] : named) {
    if (MatchesFilter(name, "HOME:*CACHE:*CACHE_DIR:*CACHE_HOME:CARGO_HOME:CONAN_HOME") &&
        value.starts_with('/')) {
      guard_.exempt.push_back(RealPath(value));
    }
  }
}

ExitStatus BuildSteps::Run(Command command) {
  FileUse use;
  const ExitStatus status = RunGuarded(std::move(command), guard_, use);
  for (const fs::path& path : use.Inputs()) {
    if (!use.updated.contains(path) && CanChangeABuild(path)) AddDependency(path);
  }
  return status;
}

// A package manager's index and downloads change all the time, so they are no dependencies.
ExitStatus BuildSteps::Install(Command command, const fs::path& entry, FileUse& use) {
  Guard guard = guard_;
  guard.may_install_in = PackageCachesOf(command.variables);
  guard.may_install_in.push_back(entry);
  return RunGuarded(std::move(command), guard, use);
}

void BuildSteps::AddDependency(const fs::path& file) {
  if (dependencies_) dependencies_->insert(file);
}

ExitStatus BuildSteps::RunGuarded(Command command, const Guard& guard, FileUse& use) const {
  for (auto& [name, value] : command.variables) {
    if (name.starts_with("PEAKGATE_") || name.starts_with("GIT_")) continue;
    value = to_tree_.MoveText(value, [&](const fs::path& path, const fs::path& moved) {
      return guard_.Keeps(RealPath(path)) && PathExists(moved);
    });
  }
  if (!dependencies_) return RunLogged(command);
  Tracer tracer(guard, TraceDepth::kContents);
  tracer.Follow(command);
  const ExitStatus status = RunLogged(command);
  use = tracer.Finish();
  if (!use.refused.empty()) throw RefusedChange(use.refused);
  return status;
}

ExitStatus BuildSteps::RunLogged(const Command& command) const {
  const Descriptor output = OpenLog(log_);
  if (!output) throw Error("{}: cannot write: {}", log_.string(), ErrnoText(errno));
  std::string heading = "$";
  for (const std::string& word : command.arguments) heading.append(" ").append(ShellQuote(word));
  WriteAll(output.get(), heading + "\n");

  const Descriptor nothing = MakeMemoryFile();
  Child child(
      command,
      {.input = nothing.get(), .output = output.get(), .errors = output.get(), .own_group = true});

  auto next_report = std::chrono::steady_clock::now() + kProgressInterval;
  while (!child.HasExited()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    if (WaitsForTerminal(child)) throw Error("the build asked for input at the terminal");
    if (progress_ && std::chrono::steady_clock::now() >= next_report) {
      progress_("  " + LastLogLine(output));
      next_report = std::chrono::steady_clock::now() + kProgressInterval;
    }
  }

  return child.Wait();
}

}  // namespace peakgate

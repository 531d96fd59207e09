#include "subjects/gtest/fork_server.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <iterator>
#include <utility>

#include "base/affinity.h"
#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "core/system/text.h"
#include "subjects/gtest/memory_room.h"

namespace peakgate {
namespace {

constexpr Seconds kServerPatience{20};

// A copy would share its place in each file with the other copies.
bool HasOwnFiles(const fs::path& process, int socket) {
  for (const fs::directory_entry& entry : fs::directory_iterator(process / "fd")) {
    const int file = std::stoi(entry.path().filename());
    const bool is_inherited = ::fcntl(file, F_GETFD) == 0;
    if (file > STDERR_FILENO && file != socket && !is_inherited) return true;
  }
  return ReadFile(process / "maps").find(" rw-s ") != std::string::npos;
}

bool CanBeCopied(pid_t pid, int socket) try {
  constexpr double kMostBytes = 32 << 20;  // dozens of servers wait at once
  const fs::path process = fmt::format("/proc/{}", pid);
  return std::distance(fs::directory_iterator(process / "task"), {}) == 1 &&
         ReadSmallFile(process / fmt::format("task/{}/children", pid)).empty() &&
         !HasOwnFiles(process, socket) && OwnBytesOf(pid).value_or(0) <= kMostBytes;
} catch (const std::exception&) {
  return false;
}

}  // namespace

ForkServer::ForkServer(Command command) {
  AdoptOrphans();
  auto [ours, theirs] = MakeSocketPair();
  channel_ = Channel(std::move(ours));
  socket_there_ = theirs.get();
  command.variables[kWorkerVariable] =
      Encode(Assignment{.socket = socket_there_, .is_fork_server = true});
  const Descriptor no_input = MakeMemoryFile();
  const Descriptor output = MakeMemoryFile();
  const ScopedAffinity every_cpu(ProcessAffinity());
  child_.emplace(command, ChildOptions{.input = no_input.get(),
                                       .output = output.get(),
                                       .errors = output.get(),
                                       .inherited = socket_there_,
                                       .own_group = true});
}

std::optional<Forked> ForkServer::AwaitAnswer() {
  const std::optional<std::string> line = channel_.Receive(kServerPatience);
  if (!line || TypeOf(*line) != Forked::kType) return std::nullopt;
  return Decode<Forked>(*line);
}

bool ForkServer::AwaitReady() { return AwaitAnswer() && CanBeCopied(child_->pid(), socket_there_); }

pid_t ForkServer::Fork(const ForkOrder& order, int socket, int output) {
  channel_.SendDescriptors(socket, output);
  channel_.Send(Encode(order));
  ++forks_;
  const std::optional<Forked> forked = AwaitAnswer();
  if (forked && forked->pid > 0) return forked->pid;
  child_->Signal(SIGKILL);
  throw Error("the test program could not fork");
}

std::shared_ptr<ForkServer> ForkServers::For(const std::string& side, std::size_t slot,
                                             Command command, FairStart& fair_start) {
  constexpr std::size_t kSlots = 16;
  constexpr std::size_t kMostServers = 3 * kSlots;
  constexpr int kMostForks = 500;  // so that an unlucky layout does not last for a whole suite
  const std::string program = command.arguments.front();
  if (slot >= kSlots || unfit_programs_.contains(program)) return nullptr;
  // With the stamp, since an old tree may have been made anew.
  std::string key =
      fmt::format("{} {} {} {}", side, slot, StampOfFile(program), command.directory.native());
  for (const std::string& argument : command.arguments) key.append(1, '\0').append(argument);
  for (const auto& [name, value] : command.variables) {
    key.append(1, '\0').append(name).append("=").append(value);
  }
  if (const auto known = servers_.find(key); known != servers_.end()) {
    if (known->second->forks() < kMostForks && !known->second->HasEnded()) return known->second;
    servers_.erase(known);
  }
  if (servers_.size() >= kMostServers) servers_.clear();
  try {
    fair_start.Prepare(command);
    fair_start_ = fair_start;
    auto server = std::make_shared<ForkServer>(std::move(command));
    if (server->AwaitReady()) return servers_[key] = server;
  } catch (const BasicError&) {
    // A worker that is started afresh meets the same fault, and reports it.
  }
  unfit_programs_.insert(program);
  return nullptr;
}

}  // namespace peakgate

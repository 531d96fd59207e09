#include "observe/profiler/profiler.h"

#include <fmt/format.h>
#include <unistd.h>
#include <algorithm>
#include "base/averages.h"
#include "base/strings.h"
#include "elf/libraries.h"
#include "observe/profiler/python_stacks.h"
#include "observe/profiler/unwinder.h"

namespace peakgate {
namespace {

// Each is stopped in turn, so with more a sample would hold up the others for too long.
constexpr std::size_t kMostThreadsInASample = 4;

Variables VariablesOf(pid_t process) {
  Variables variables;
  for (const std::string& entry :
       Split(ReadSmallFile(fmt::format("/proc/{}/environ", process)), '\0')) {
    const std::size_t equals = entry.find('=');
    if (equals != std::string::npos) variables[entry.substr(0, equals)] = entry.substr(equals + 1);
  }
  return variables;
}

}  // namespace

Profiler::Profiler(const LoadedLibraries& libraries) : names_(NamesByRealPath(libraries)) {}

Profiler::~Profiler() = default;

Profiler::Process& Profiler::ProcessOf(const Thread& thread) {
  std::error_code gone;
  fs::path program = fs::read_symlink(fmt::format("/proc/{}/exe", thread.id), gone);
  if (names_.contains(program)) program = names_.at(program);
  Process& process = processes_[thread.process];
  if (!process.unwinder || (!gone && process.program != program)) {
    process = {program, std::make_unique<Unwinder>(thread.process)};
  }
  // They can be read only once the program has started.
  Variables& variables = programs_[process.program].variables;
  if (variables.empty()) variables = VariablesOf(thread.process);
  return process;
}

std::size_t Profiler::IndexOf(const std::string& file) {
  const std::string name = names_.contains(file) ? names_.at(file).native() : file;
  const auto found = std::find(files_.begin() + 1, files_.end(), name);
  if (found != files_.end()) return static_cast<std::size_t>(found - files_.begin());
  files_.push_back(name);
  return files_.size() - 1;
}

// A file that holds one shows itself by running, and is mapped by then.
void Profiler::LookForPython(const Thread& thread, const fs::path& file) {
  const auto [known, is_new] = interpreters_.try_emplace(file);
  if (const auto found = is_new ? PythonInterpreterIn(file) : std::nullopt)
    known->second = std::make_shared<PythonInterpreter>(*found);
  if (known->second)
    processes_[thread.process].python =
        std::make_unique<PythonStacks>(thread.process, *known->second);
}

void Profiler::AddStacks(const std::vector<Thread>& threads, pid_t root) {
  struct Seen {
    Thread thread;
    ThreadState state;
    std::vector<PythonFrame> python;
  };
  std::vector<Seen> states;
  for (const Thread& thread : threads) {
    PythonStacks* const stacks = ProcessOf(thread).python.get();
    std::vector<PythonFrame> python;
    auto state = ReadThreadState(thread, root, [&] {
      if (stacks != nullptr) python = stacks->FramesOf(thread);
    });
    if (state) states.push_back({thread, std::move(*state), std::move(python)});
  }
  // Where all are blocked, those that only wait for the others are not the cause.
  const auto awaits_others = [](const Seen& seen) { return seen.state.awaits_others; };
  if (!std::all_of(states.begin(), states.end(), awaits_others))
    std::erase_if(states, awaits_others);
  for (const auto& [thread, state, python] : states) {
    const Process& process = ProcessOf(thread);
    Stack stack{.asleep = !thread.runs};
    for (const CodeAddress& frame : process.unwinder->FramesOf(state)) {
      stack.frames.emplace_back(IndexOf(frame.file), frame.address);
      if (!process.python && frame.file.starts_with('/')) LookForPython(thread, frame.file);
    }
    for (const PythonFrame& frame : python)
      stack.python.emplace_back(frame.file, frame.function, frame.line);
    if (process.python) stack.interpreter = IndexOf(process.python->interpreter_file());
    if (!thread.runs) ++programs_[process.program].samples;
    shares_[std::move(stack)] += 1.0 / static_cast<double>(states.size());
  }
  if (!states.empty()) ++samples_;
}

void Profiler::Sample(pid_t root) {
  // Pauses of one length could fall into step with the work. A long run needs fewer samples.
  const auto pause_microseconds = static_cast<unsigned>(100 + samples_ / 4);
  ::usleep(pause_microseconds / 2 + random_() % pause_microseconds);
  std::vector<Thread> threads = ThreadsBelow(root);
  std::erase_if(processes_, [&](const auto& entry) {
    return std::none_of(threads.begin(), threads.end(),
                        [&](const Thread& one) { return one.process == entry.first; });
  });
  const auto running =
      std::count_if(threads.begin(), threads.end(), [](const Thread& one) { return one.runs; });
  if (running > 0) {
    running_threads_.push_back(static_cast<double>(running));
    std::erase_if(threads, [](const Thread& thread) { return !thread.runs; });
    for (const Thread& thread : threads) {
      Process& process = ProcessOf(thread);
      process.threads.insert(thread.id);
      Program& program = programs_[process.program];
      ++program.samples;
      program.most_threads =
          std::max(program.most_threads, static_cast<int>(process.threads.size()));
    }
    std::shuffle(threads.begin(), threads.end(), random_);
    threads.resize(std::min(threads.size(), kMostThreadsInASample));
  }
  AddStacks(threads, root);
}

std::optional<Trace> Profiler::Finish(Seconds call) const {
  if (samples_ == 0) return std::nullopt;
  Trace trace{.files = files_, .samples = samples_, .seconds = call.count()};
  if (!running_threads_.empty()) trace.threads = static_cast<int>(Quantile(running_threads_, 0.6));
  for (const auto& [place, share] : shares_) {
    TracedStack& stack = trace.stacks.emplace_back(TracedStack{
        .asleep = place.asleep, .share = share / samples_, .interpreter = place.interpreter});
    for (const auto& [file, address] : place.frames) stack.frames.push_back({file, address});
    for (const auto& [file, function, line] : place.python)
      stack.python.push_back({file, function, line});
  }
  return trace;
}

std::optional<Profiler::Busiest> Profiler::FindBusiest() const {
  const auto busiest = std::max_element(
      programs_.begin(), programs_.end(),
      [](const auto& a, const auto& b) { return a.second.samples < b.second.samples; });
  if (busiest == programs_.end()) return std::nullopt;
  return Busiest{busiest->first, busiest->second.variables,
                 std::max(1, busiest->second.most_threads)};
}

}  // namespace peakgate

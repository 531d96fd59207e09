#include "subjects/command/counts.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/system/paths.h"
#include "core/system/text.h"
#include "elf/elf_file.h"
#include "elf/libraries.h"
#include "store/records/environment.h"
#include "subjects/gtest/callgrind.h"
#include "subjects/worker_fault.h"

namespace peakgate {

// The counter is this thread's and never on, but its children inherit it and start it.
std::optional<CommandCount> CountInstructionsOnCpu(const Command& command,
                                                   const RunOfCommand& run) {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = PERF_TYPE_HARDWARE;
  event.config = PERF_COUNT_HW_INSTRUCTIONS;
  event.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  event.disabled = event.inherit = event.enable_on_exec = 1;
  event.exclude_kernel = event.exclude_hv = 1;
  const Descriptor counter(
      static_cast<int>(::syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC)));
  if (!counter) return std::nullopt;
  run(command);
  struct {
    std::uint64_t count, enabled, running;
  } reading{};
  // It misses the time on another kind of core, and that in which other events had its place.
  if (::read(counter.get(), &reading, sizeof reading) != sizeof reading || reading.count == 0 ||
      reading.running < reading.enabled)
    return std::nullopt;
  return CommandCount{static_cast<double>(reading.count)};
}

CommandCount CountInstructionsUnderValgrind(Command command, const RunOfCommand& run) {
  const TemporaryFolder folder;
  std::vector<std::string> launcher = CallgrindLauncher(folder.path());
  launcher.back() += ".%p";
  launcher.insert(launcher.end(), {"--instr-atstart=yes", "--trace-children=yes"});
  command.arguments.insert(command.arguments.begin(), launcher.begin(), launcher.end());
  CommandCount count;
  try {
    FindProgram(command);
  } catch (const Error&) {
    return {.why_not = "the CPU's counter of instructions cannot be read; install valgrind"};
  }
  try {
    run(command);
  } catch (const WorkerFault& fault) {
    return {.why_not = "under Valgrind it " + fault.clause()};
  }
  double largest = 0;
  for (const fs::path& file : ChildrenOf(folder.path())) {
    if (fs::is_empty(file)) continue;  // its process went on as another program
    SimulatedCounts process = ParseCallgrindFile(ReadFile(file, std::size_t{1} << 30));
    count.amount += process.instructions;
    if (process.instructions <= largest) continue;
    largest = process.instructions;
    count.trace = std::move(process.trace);
  }
  return count;
}

CommandCount SizeOfPrograms(const std::set<fs::path>& files, const Suite& suite) {
  CommandCount size;
  for (const fs::path& file : files) {
    const bool is_own = BelongsToProject(file, suite) && !IsPreloadLibrary(file);
    const std::optional<ElfFile> elf = is_own ? ElfFile::TryOpen(file) : std::nullopt;
    if (!elf) continue;
    for (const Elf64_Phdr& segment : elf->segments()) {
      if (segment.p_type == PT_LOAD) size.amount += static_cast<double>(segment.p_filesz);
    }
  }
  if (size.amount == 0)
    size.why_not = "it runs no compiled program or library of the project; drop \"program size\"";
  return size;
}

}  // namespace peakgate

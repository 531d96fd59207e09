#include "subjects/fair_start.h"

#include "core/system/text.h"
#include "observe/preload/settings.h"
#include "observe/preloading.h"
#include "protocol/requests.h"

namespace peakgate {
namespace {

std::vector<std::string> SearchOf(const Side& side) {
  const Variables& variables = side.command.variables;
  const auto found = variables.find("LD_LIBRARY_PATH");
  return Split(found == variables.end() ? "" : found->second, ':');
}

}  // namespace

// One for all, since its name is part of a command that a fork server must know again.
const fs::path& FairStart::Scratch() {
  static std::weak_ptr<const TemporaryFolder> in_use;
  if (!scratch_) scratch_ = in_use.lock();
  if (!scratch_) in_use = scratch_ = std::make_shared<TemporaryFolder>();
  return scratch_->path();
}

bool FairStart::AddLibrary(const char* name, Command& command) {
  const fs::path library = OwnLibrary(name);
  if (!library.empty()) Preload(library, Scratch(), command.variables);
  return !library.empty();
}

bool FairStart::AddPreloadLibrary(Command& command) { return AddLibrary(kPreloadLibrary, command); }

bool FairStart::HookAllocator(Side& side) { return AddLibrary(kHeapLibrary, side.command); }

void FairStart::MakeAlike(Side& a, Side& b) {
  for (const auto& [side, other] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    if (other->command.variables.contains(kForcedVariable)) {
      AddPreloadLibrary(side->command);
      AddPreloadLibrary(other->command);
    }
    // A program that a workload starts looks through each for each of its libraries.
    for (std::size_t count = SearchOf(*side).size(); count < SearchOf(*other).size(); ++count) {
      const fs::path empty = Scratch() / fmt::format("empty-{}", count);
      if (empty.native().find_first_of(":;") != std::string::npos) break;
      fs::create_directories(empty);
      std::string& search = side->command.variables["LD_LIBRARY_PATH"];
      search += (search.empty() ? "" : ":") + empty.native();
    }
  }
}

void FairStart::Prepare(Command& command, const Tracer* tracer) {
  // It moves the stack, also where addresses are not random.
  constexpr std::size_t kPageBytes = 4096;
  command.variables["PEAKGATE_INTERNAL_PADDING"] = std::string(random_() % kPageBytes, '.');
  if (tracer == nullptr) return;
  tracer->Follow(command);
  if (GetVariable(kRecordingVariable) && AddPreloadLibrary(command))
    command.variables[kMarkVariablesVariable] = "1";
}

}  // namespace peakgate

#include "observe/profiler/unwinder.h"

#include <cstring>

#include "elf/elf_file.h"

namespace peakgate {
namespace {

constexpr std::size_t kMostFrames = 32;

// The unwinder's tables are in the files themselves, and libdw's search may ask a server.
int FindNoDebugFile(Dwfl_Module* /*module*/, void** /*data*/, const char* /*name*/,
                    Dwarf_Addr /*base*/, const char* /*file*/, const char* /*link*/,
                    GElf_Word /*checksum*/, char** /*found*/) {
  return -1;
}

constexpr Dwfl_Callbacks kMappedFiles{.find_elf = ::dwfl_linux_proc_find_elf,
                                      .find_debuginfo = FindNoDebugFile};

}  // namespace

const Dwfl_Thread_Callbacks Unwinder::kCallbacks = {
    .next_thread = [](Dwfl* /*session*/, void* /*self*/, void** /*thread*/) { return 0; },
    .get_thread =
        [](Dwfl* /*session*/, pid_t /*id*/, void* self, void** thread) {
          *thread = self;
          return true;
        },
    .memory_read =
        [](Dwfl* /*session*/, Dwarf_Addr address, Dwarf_Word* word, void* self) {
          const ThreadState& state = *static_cast<Unwinder*>(self)->state_;
          const std::uint64_t offset = address - state.stack_pointer;
          if (offset > state.stack.size() || state.stack.size() - offset < sizeof *word)
            return false;
          std::memcpy(word, &state.stack[offset], sizeof *word);
          return true;
        },
    .set_initial_registers =
        [](Dwfl_Thread* thread, void* self) {
          const ThreadState& state = *static_cast<Unwinder*>(self)->state_;
          ::dwfl_thread_state_register_pc(thread, state.address);
          return ::dwfl_thread_state_registers(thread, kStackPointerRegister, 1,
                                               &state.stack_pointer) &&
                 (state.registers.empty() ||
                  ::dwfl_thread_state_registers(thread, 0, state.registers.size(),
                                                state.registers.data()));
        }};

Unwinder::Unwinder(pid_t process)
    : process_(process), session_(::dwfl_begin(&kMappedFiles), ::dwfl_end) {}

// libdw gives the last module also for an address beyond its end.
Dwfl_Module* Unwinder::ModuleAt(std::uint64_t address) const {
  Dwfl_Module* module = ::dwfl_addrmodule(session_.get(), address);
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  ::dwfl_module_info(module, nullptr, &start, &end, nullptr, nullptr, nullptr, nullptr);
  return address >= start && address < end ? module : nullptr;
}

CodeAddress Unwinder::Locate(std::uint64_t address) const {
  Dwfl_Module* module = ModuleAt(address);
  GElf_Addr bias = 0;
  if (module == nullptr || ::dwfl_module_getelf(module, &bias) == nullptr) return {};
  const char* name =
      ::dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
  return {*name == '/' ? name : "the vDSO", address - bias};
}

int Unwinder::AddFrame(Dwfl_Frame* frame, void* self) {
  Unwinder& unwinder = *static_cast<Unwinder*>(self);
  Dwarf_Addr address = 0;
  if (!::dwfl_frame_pc(frame, &address, nullptr)) return DWARF_CB_ABORT;
  if (address == unwinder.state_->address && unwinder.frames_.size() == 1) return DWARF_CB_OK;
  CodeAddress caller = unwinder.Locate(address - 1);
  if (caller.file.empty()) return DWARF_CB_ABORT;
  unwinder.frames_.push_back(std::move(caller));
  return unwinder.frames_.size() < kMostFrames ? DWARF_CB_OK : DWARF_CB_ABORT;
}

CodeAddress Unwinder::PlaceOf(std::uint64_t address) {
  if (!session_) return {};
  if (ModuleAt(address) == nullptr) {  // it has loaded more since
    ::dwfl_report_begin(session_.get());
    ::dwfl_linux_proc_report(session_.get(), process_);
    ::dwfl_report_end(session_.get(), nullptr, nullptr);
  }
  return Locate(address);
}

std::vector<CodeAddress> Unwinder::FramesOf(const ThreadState& state) {
  frames_ = {PlaceOf(state.address)};
  if (frames_.front().file.empty()) return frames_;
  state_ = &state;
  // Without a file, libdw borrows the architecture of a module, which goes when that is unmapped.
  static const ElfFile kArchitecture("/proc/self/exe");
  if (::dwfl_pid(session_.get()) < 0) {
    ::dwfl_attach_state(session_.get(), kArchitecture.handle(), process_, &kCallbacks, this);
  }
  ::dwfl_getthread_frames(session_.get(), process_, AddFrame, this);
  return frames_;
}

}  // namespace peakgate

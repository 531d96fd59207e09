#include "observe/profiler/stepper.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <algorithm>
#include <thread>
#include "base/affinity.h"
#include "base/descriptor.h"
#include "base/tasks.h"
#include "observe/profiler/unwinder.h"

namespace peakgate {
namespace {

constexpr std::size_t kBursts = 32;
constexpr std::size_t kStepsInABurst = 1000;
constexpr std::size_t kLongestInstruction = 15;

// To step into one could block for good, or hand the trap to a new thread.
bool EntersKernel(std::string_view bytes) {
  return bytes.empty() || bytes.starts_with("\x0f\x05") || bytes.starts_with("\x0f\x34") ||
         bytes.starts_with('\xcd') || bytes.starts_with('\xcc');
}

}  // namespace

Stepper::Stepper(std::function<bool(const Bursts::Code&)> is_wanted, Seconds call, Seconds most)
    : is_wanted_(std::move(is_wanted)),
      pause_(std::clamp<Seconds>(call / 12, Seconds(0.001), Seconds(0.03))),
      most_(most) {}

Stepper::~Stepper() = default;

bool Stepper::WantsMore() const {
  return bursts_.all.size() < kBursts && !has_lost_process_ &&
         (!stopwatch_ || stopwatch_->Elapsed() < most_);
}

const Bursts::Code& Stepper::CodeAt(std::uint64_t address) {
  const auto [entry, is_new] = bursts_.code.try_emplace(address);
  if (!is_new) return entry->second;
  const Descriptor memory(
      ::open(fmt::format("/proc/{}/mem", process_).c_str(), O_RDONLY | O_CLOEXEC));
  std::string bytes(kLongestInstruction, 0);
  const ssize_t size =
      ::pread(memory.get(), bytes.data(), bytes.size(), static_cast<off_t>(address));
  bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  CodeAddress place = unwinder_->PlaceOf(address);
  return entry->second = {std::move(place.file), place.address, std::move(bytes)};
}

void Stepper::TakeBurst(const std::vector<Thread>& running, pid_t root) {
  const Thread& thread = running[random_() % running.size()];
  // Addresses of different processes cannot be set side by side.
  if (bursts_.all.empty()) {
    bursts_.code.clear();
    process_ = thread.process;
    unwinder_ = std::make_unique<Unwinder>(process_);
  }
  StoppedThread stopped(thread, root);
  std::optional<Registers> now = stopped.Read();
  if (!now || now->is_in_system_call || !is_wanted_(CodeAt(now->address))) return;
  // To wake another CPU would take several times as long as a step.
  const CpuList allowed = ThreadAffinity(thread.id);
  const CpuList one_cpu = {ReadProcessStatus(thread.id).value_or(TaskStatus()).last_cpu};
  const ScopedAffinity there(one_cpu);
  SetThreadAffinity(one_cpu, thread.id);
  std::vector<Registers> steps;
  while (now && steps.size() < kStepsInABurst && !EntersKernel(CodeAt(now->address).bytes)) {
    steps.push_back(std::move(*now));
    now = stopped.Step() ? stopped.Read() : std::nullopt;
  }
  SetThreadAffinity(allowed, thread.id);
  if (!steps.empty()) bursts_.all.push_back({thread.id, running, std::move(steps)});
}

void Stepper::Sample(pid_t root) {
  if (!stopwatch_) stopwatch_.emplace(RealClock());
  std::this_thread::sleep_for(pause_ * std::uniform_real_distribution(0.5, 1.5)(random_));
  if (!WantsMore()) return;
  std::vector<Thread> threads = ThreadsBelow(root);
  if (!bursts_.all.empty()) {
    std::erase_if(threads, [&](const Thread& one) { return one.process != process_; });
    has_lost_process_ = threads.empty();
  }
  std::erase_if(threads, [](const Thread& one) { return !one.runs; });
  if (!threads.empty()) TakeBurst(threads, root);
}

}  // namespace peakgate

#include "machine/gpu/stand_ins/simulator.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <sstream>
#include <string>
#include <thread>
#include <utility>

namespace stand_in {
namespace {

constexpr double kEventSeconds = 1e-6;
constexpr double kRampSeconds = 0.08;
constexpr std::size_t kQueueLength = 1024;

__attribute__((tls_model("initial-exec"))) thread_local double clock_lead = 0;
thread_local int current_device = 0;

std::string InFolder(const std::string& name) {
  const char* folder = std::getenv(kFolderVariable);
  return std::string(folder != nullptr ? folder : "/nonexistent") + "/" + name;
}

// The list ends at its first entry that is no device.
std::vector<int> Visible(std::vector<int> cards, const char* variable) {
  const char* list = std::getenv(variable);
  if (list == nullptr) return cards;
  std::vector<int> chosen;
  std::istringstream entries(list);
  for (std::size_t number = 0; entries >> number && number < cards.size(); entries.ignore()) {
    chosen.push_back(cards[number]);
  }
  return chosen;
}

// amdgpu's state is files. The test wrote them for both conditions.
void ShowSysfsTree(const char* tree) {
  const std::string link = InFolder("root." + std::to_string(::gettid()));
  if (::symlink(tree, link.c_str()) == 0) std::rename(link.c_str(), InFolder("root").c_str());
}

void WriteBusyFiles(const Host& host) {
  for (int i = 0; i < host.card_count; ++i) {
    const int percent = BusyPercent(host.cards.at(i));
    const int file = ::open(InFolder("busy" + std::to_string(i)).c_str(), O_WRONLY | O_CLOEXEC);
    if (percent >= 0) ::dprintf(file, "%3d\n", percent);
    ::close(file);
  }
}

}  // namespace

double Now() { return RealSeconds() + clock_lead; }

void PassTimeUntil(double time) {
  const double wait = time - Now();
  if (wait <= 0) return;
  if (wait > 20e-6) ::usleep(static_cast<unsigned>(wait / 20 * 1e6));
  clock_lead = time - RealSeconds();
}

Simulator::Simulator(bool is_amd) : host_(MapHost(std::getenv(kFolderVariable))), is_amd_(is_amd) {
  std::vector<int> cards;
  bool in_use = false;
  for (int i = 0; i < host_.card_count; ++i) {
    if (host_.cards.at(i).is_amd == is_amd) cards.push_back(i);
    in_use |= IsInUse(host_.cards.at(i));
  }
  if (is_amd) cards = Visible(cards, "ROCR_VISIBLE_DEVICES");
  // ROCm 5 takes an empty list for an unset one.
  const auto is_given = [](const char* variable) {
    const char* list = std::getenv(variable);
    return list != nullptr && *list != 0;
  };
  const char* variable =
      is_amd && is_given("HIP_VISIBLE_DEVICES") ? "HIP_VISIBLE_DEVICES" : "CUDA_VISIBLE_DEVICES";
  if (!is_amd || is_given(variable)) cards = Visible(cards, variable);
  for (const int i : cards) {
    SimulatedDevice& device = devices_.emplace_back();
    device.card = &host_.cards.at(i);
    device.card_index = i;
    device.streams.push_back(std::make_unique<Stream>());
    device.streams[0]->device = static_cast<int>(devices_.size()) - 1;
  }
  if (!is_amd) return;
  if (!in_use) ShowSysfsTree("at_rest");
  WriteBusyFiles(host_);
  std::thread([this] {
    for (; ::usleep(10000) == 0;) WriteBusyFiles(host_);
  }).detach();
}

int Simulator::CountDevices(int& count) const {
  if (host_.runtime_error != 0) return host_.runtime_error;  // the count stays unwritten
  count = static_cast<int>(devices_.size());
  return devices_.empty() ? kNoDevice : 0;
}

Card* Simulator::CardOf(int device) {
  const bool exists = host_.runtime_error == 0 && device >= 0 && device < std::ssize(devices_);
  return exists ? devices_[device].card : nullptr;
}

int Simulator::current() { return current_device; }

// As from CUDA 12 on, this makes the context.
int Simulator::SetDevice(int device) {
  const int error = Open(device);
  if (error == 0) current_device = device;
  return error;
}

int Simulator::Open() { return Open(current_device); }

int Simulator::Open(int device) {
  if (int count = 0; CountDevices(count) != 0) return CountDevices(count);
  Card* card = CardOf(device);
  if (card == nullptr) return kInvalidDevice;
  if (devices_[device].has_context) return 0;
  if (card->compute_mode != 0) {
    // The lock lasts as long as the process, as a context does.
    const std::string name = InFolder("context" + std::to_string(devices_[device].card_index));
    const int file = ::open(name.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (card->compute_mode == 2 || card->process_count > 0 ||
        ::flock(file, LOCK_EX | LOCK_NB) != 0) {
      ::close(file);
      ++card->contexts_refused;
      return kDevicesUnavailable;
    }
  }
  if (card->used_bytes + card->reserved_bytes >= card->memory_bytes) return kOutOfMemory;
  ++card->contexts_made;
  devices_[device].has_context = true;
  // The traces that the real runtimes leave in a process.
  if (is_amd_) ::open(InFolder("at_rest/dev/kfd").c_str(), O_RDONLY | O_CLOEXEC);
  if (!is_amd_) ::dlopen("libcuda.so.1", RTLD_LAZY);
  return 0;
}

int Simulator::Allocate(void*& memory, std::size_t bytes, bool on_device) {
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  if (const int error = ReadMemory(free_bytes, total_bytes)) return error;
  if (on_device && bytes > free_bytes) return kOutOfMemory;
  memory = ::mmap(nullptr, bytes + 1, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return kOutOfMemory;
  allocations_[memory] = {bytes, on_device ? current_device : -1};
  if (on_device) devices_[current_device].allocated_bytes += bytes;
  return 0;
}

int Simulator::Free(void* memory) {
  if (memory == nullptr) return Open();
  const auto node = allocations_.extract(memory);
  if (!node) return 1;
  const auto [bytes, device] = node.mapped();
  ::munmap(memory, bytes + 1);
  if (device >= 0) devices_[device].allocated_bytes -= bytes;
  return 0;
}

int Simulator::ReadMemory(std::size_t& free_bytes, std::size_t& total_bytes) {
  if (const int error = Open()) return error;
  const SimulatedDevice& device = devices_[current_device];
  total_bytes = device.card->memory_bytes - device.card->reserved_bytes;
  free_bytes = total_bytes - device.card->used_bytes - device.allocated_bytes;
  return 0;
}

int Simulator::CreateStream(Stream*& stream) {
  if (const int error = Open()) return error;
  stream = devices_[current_device].streams.emplace_back(std::make_unique<Stream>()).get();
  stream->device = current_device;
  return 0;
}

Stream& Simulator::Resolve(Stream* stream) {
  return stream == nullptr ? *devices_.at(current_device).streams[0] : *stream;
}

int Simulator::Enqueue(Stream* stream, Operation operation) {
  if (const int error = Open(stream == nullptr ? current_device : stream->device)) return error;
  Stream& target = Resolve(stream);
  if (operation.event != nullptr) {
    if (operation.event->device != target.device) return kInvalidHandle;
    operation.event->stream = &target;
    operation.seconds = kEventSeconds;
  } else if (!operation.callback) {
    clock_lead += host_.launch_seconds;
    NoteWork(devices_[target.device], operation.seconds);
  }
  // A full queue blocks the caller, as a real one does.
  if (target.queue.size() == kQueueLength) RunQueue(target);
  operation.queued_at = Now();
  target.queue.push_back(std::move(operation));
  return devices_[target.device].lasting_error;
}

int Simulator::Launch(Stream* stream, double seconds) {
  if (const int error = Open(stream == nullptr ? current_device : stream->device)) return error;
  SimulatedDevice& device = devices_[Resolve(stream).device];
  const Card& card = *device.card;
  if (card.launch_error != 0) return card.launch_error;
  seconds *= card.slowdown * (std::exchange(device.is_cold, false) ? card.cold_slowdown : 1);
  if (device.kernel_seconds < kRampSeconds) seconds *= card.idle_slowdown;
  device.kernel_seconds += seconds;
  const int error = Enqueue(stream, {.seconds = seconds});
  if (card.kernel_error != 0) {
    Resolve(stream).queue.push_back(
        {.callback = [&device] { device.lasting_error = device.card->kernel_error; }});
  }
  return error;
}

int Simulator::Fill(Stream* stream, std::size_t bytes) {
  if (const int error = Open()) return error;
  SimulatedDevice& device = devices_[Resolve(stream).device];
  device.is_cold = bytes >= static_cast<std::size_t>(device.card->l2_bytes);
  return Enqueue(stream, {.seconds = static_cast<double>(bytes) / device.card->copy_rate});
}

void Simulator::NoteWork(SimulatedDevice& device, double seconds) const {
  constexpr double kWindowSeconds = 0.05;
  Card& card = *device.card;
  card.last_work_time = RealSeconds();
  if (card.last_user.exchange(::getpid()) != ::getpid() && is_amd_) ShowSysfsTree("under_load");
  if (const double elapsed = Now() - device.window_start; elapsed > kWindowSeconds) {
    card.simulated_busy_percent =
        static_cast<int>(std::lround(100 * std::min(1.0, device.busy_in_window / elapsed)));
    device.window_start = Now();
    device.busy_in_window = 0;
  }
  device.busy_in_window += seconds;
}

// Only now does a callback run. One that is still blocked here would block a real stream too.
void Simulator::RunQueue(Stream& stream) {
  for (; !stream.queue.empty(); stream.queue.pop_front()) {
    const Operation& operation = stream.queue.front();
    stream.free_at = std::max(stream.free_at, operation.queued_at) + operation.seconds;
    if (operation.event != nullptr) operation.event->time = stream.free_at;
    if (!operation.callback) continue;
    // It stands for another thread, whose clock is the real one.
    const double lead = std::exchange(clock_lead, 0);
    operation.callback();
    clock_lead = lead;
    stream.free_at = std::max(stream.free_at, Now());
  }
}

int Simulator::Query(Stream* stream) {
  if (const int error = Open(stream == nullptr ? current_device : stream->device)) return error;
  RunQueue(Resolve(stream));
  return Resolve(stream).free_at > Now() ? kNotReady : 0;
}

int Simulator::Wait(Stream* stream) {
  if (const int error = Open(stream == nullptr ? current_device : stream->device)) return error;
  Stream& target = Resolve(stream);
  RunQueue(target);
  PassTimeUntil(target.free_at);
  return devices_[target.device].lasting_error;
}

int Simulator::Wait(const Event& event) {
  if (event.stream != nullptr) RunQueue(*event.stream);
  PassTimeUntil(event.time);
  return devices_[event.device].lasting_error;
}

int Simulator::WaitForDevice() {
  int error = Open();
  if (error != 0) return error;
  for (const auto& stream : devices_[current_device].streams) error = Wait(stream.get());
  return error;
}

}  // namespace stand_in

// NOLINTNEXTLINE(readability-*)
extern "C" __attribute__((visibility("default"))) int clock_gettime(clockid_t clock,
                                                                    timespec* time) noexcept {
  const auto result = static_cast<int>(::syscall(SYS_clock_gettime, clock, time));
  if (result != 0 || clock != CLOCK_MONOTONIC) return result;
  constexpr std::int64_t kBillion = 1000000000;
  const std::int64_t nanoseconds =
      time->tv_sec * kBillion + time->tv_nsec + std::llround(stand_in::clock_lead * 1e9);
  *time = {.tv_sec = nanoseconds / kBillion, .tv_nsec = nanoseconds % kBillion};
  return 0;
}

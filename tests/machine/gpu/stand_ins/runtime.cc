// Stands in for libcudart or, with STAND_IN_HIP, for libamdhip64. It is compiled against the
// vendor's own header, so its signatures and structs are the real ones.

#pragma GCC visibility push(default)
#ifdef STAND_IN_HIP
#include <hip/hip_runtime_api.h>
#define API(name) hip##name
#else
#include <cuda_runtime_api.h>
#define API(name) cuda##name
#endif
#pragma GCC visibility pop

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <string>
#include <utility>

#include "machine/gpu/stand_ins/simulator.h"

// The names are the vendors'.
// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

namespace {

using stand_in::Card;
using stand_in::Event;
using stand_in::Simulator;
using stand_in::Stream;
using Status = API(Error_t);
using ApiStream = API(Stream_t);
using ApiEvent = API(Event_t);

#ifdef STAND_IN_HIP
constexpr bool kIsAmd = true;
constexpr int kRuntimeVersion = HIP_VERSION;
#else
constexpr bool kIsAmd = false;
constexpr int kRuntimeVersion = CUDART_VERSION;
thread_local void* launch_stream = nullptr;
#endif

// Larger copies only take their time.
constexpr std::size_t kMostCopiedBytes = 64 << 20;

thread_local int last_error = 0;
std::mutex simulator_mutex;

Simulator& TheSimulator() {
  static auto* const kSimulator = new Simulator(kIsAmd);
  return *kSimulator;
}

template <typename Action>
Status Simulate(const Action& action) {
  const std::lock_guard lock(simulator_mutex);
  const int error = action(TheSimulator());
  if (error != 0) last_error = error;
  return static_cast<Status>(error);
}

template <typename Read>
Status ReadCard(int device, const Read& read) {
  return Simulate([&](Simulator& simulator) {
    const Card* card = simulator.CardOf(device);
    if (card != nullptr) read(*card);
    return card == nullptr ? stand_in::kInvalidDevice : 0;
  });
}

Stream* Own(ApiStream stream) { return reinterpret_cast<Stream*>(stream); }
Event* Own(ApiEvent event) { return reinterpret_cast<Event*>(event); }

Status Copy(void* to, const void* from, std::size_t bytes, ApiStream stream, double Card::*rate) {
  return Simulate([&](Simulator& simulator) {
    if (const int error = simulator.Open()) return error;
    if (bytes <= kMostCopiedBytes) std::memmove(to, from, bytes);
    const double counted = static_cast<double>(bytes) * (rate == &Card::copy_rate ? 2 : 1);
    return simulator.Enqueue(Own(stream),
                             {.seconds = counted / simulator.CardOf(Own(stream)).*rate});
  });
}

Status AllocateOnHost(void** memory, std::size_t bytes) {
  return Simulate([&](Simulator& simulator) { return simulator.Allocate(*memory, bytes, false); });
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

// The stand-in's own calls: a kernel of that length, and work on the host that takes simulated
// time.
void StandInBusy(void* stream, double seconds) {
  static_cast<void>(Simulate([&](Simulator& simulator) {
    return simulator.Launch(static_cast<Stream*>(stream), seconds);
  }));
}
void StandInHostWork(double seconds) { stand_in::PassTimeUntil(stand_in::Now() + seconds); }

Status API(GetLastError)() { return static_cast<Status>(std::exchange(last_error, 0)); }
Status API(PeekAtLastError)() { return static_cast<Status>(last_error); }
const char* API(GetErrorString)(Status /*error*/) { return "a simulated error"; }

const char* API(GetErrorName)(Status error) {
  thread_local std::array<char, 32> name;
  std::snprintf(name.data(), name.size(), "error %d", static_cast<int>(error));
  return name.data();
}

Status API(RuntimeGetVersion)(int* version) {
  *version = kRuntimeVersion;
  return API(Success);
}

Status API(DriverGetVersion)(int* version) {
  return Simulate([&](Simulator& simulator) {
    *version = kIsAmd ? kRuntimeVersion : simulator.host().driver_api_version;
    return 0;
  });
}

Status API(GetDeviceCount)(int* count) {
  return Simulate([&](Simulator& simulator) { return simulator.CountDevices(*count); });
}

Status API(GetDevice)(int* device) {
  *device = Simulator::current();
  return Simulate([](Simulator& simulator) {
    int count = 0;
    return simulator.CountDevices(count);
  });
}

Status API(SetDevice)(int device) {
  return Simulate([&](Simulator& simulator) { return simulator.SetDevice(device); });
}

Status API(DeviceGetPCIBusId)(char* address, int size, int device) {
  return ReadCard(device, [&](const Card& card) {
    std::snprintf(address, size, "%s", card.pci_address.data());
    // CUDA spells it in capitals, and HIP does not.
    if (!kIsAmd) std::transform(address, address + std::strlen(address), address, ::toupper);
  });
}

#ifdef STAND_IN_HIP

Status hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
#else

Status cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
#endif
  return ReadCard(device, [&](const Card& card) {
    *properties = {};
    std::memcpy(properties->name, card.name.data(), card.name.size());
    properties->multiProcessorCount = card.multiprocessors;
    properties->memoryBusWidth = card.memory_bus_bits;
    properties->totalGlobalMem = card.memory_bytes - card.reserved_bytes;
    properties->l2CacheSize = card.l2_bytes;
#ifdef STAND_IN_HIP
    std::memcpy(properties->gcnArchName, card.target.data(), card.target.size());
    properties->clockRate = card.clock_khz;
    properties->memoryClockRate = card.memory_clock_khz;
#else
    const int capability = std::stoi(card.target.data() + 3);
    properties->major = capability / 10;
    properties->minor = capability % 10;
#endif
  });
}

#ifdef STAND_IN_HIP

Status hipHostMalloc(void** memory, size_t bytes, unsigned /*flags*/) {
  return AllocateOnHost(memory, bytes);
}
Status hipHostFree(void* memory) { return hipFree(memory); }

#else

Status cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return ReadCard(device, [&](const Card& card) {
    *value = 0;
    if (attribute == cudaDevAttrClockRate) *value = card.clock_khz;
    if (attribute == cudaDevAttrMemoryClockRate) *value = card.memory_clock_khz;
    if (attribute == cudaDevAttrComputeMode) *value = card.compute_mode;
    if (attribute == cudaDevAttrMultiProcessorCount) *value = card.multiprocessors;
  });
}

Status cudaMallocHost(void** memory, size_t bytes) { return AllocateOnHost(memory, bytes); }
Status cudaHostAlloc(void** memory, size_t bytes, unsigned /*flags*/) {
  return AllocateOnHost(memory, bytes);
}
Status cudaFreeHost(void* memory) { return cudaFree(memory); }

#endif

Status API(Malloc)(void** memory, size_t bytes) {
  return Simulate([&](Simulator& simulator) { return simulator.Allocate(*memory, bytes, true); });
}

Status API(Free)(void* memory) {
  return Simulate([&](Simulator& simulator) { return simulator.Free(memory); });
}

Status API(MemGetInfo)(size_t* free_bytes, size_t* total_bytes) {
  return Simulate(
      [&](Simulator& simulator) { return simulator.ReadMemory(*free_bytes, *total_bytes); });
}

Status API(MemsetAsync)(void* memory, int value, size_t bytes, ApiStream stream) {
  if (bytes <= kMostCopiedBytes) std::memset(memory, value, bytes);
  return Simulate([&](Simulator& simulator) { return simulator.Fill(Own(stream), bytes); });
}

Status API(Memset)(void* memory, int value, size_t bytes) {
  return API(MemsetAsync)(memory, value, bytes, nullptr);
}

Status API(MemcpyAsync)(void* to, const void* from, size_t bytes, API(MemcpyKind) kind,
                        ApiStream stream) {
  double Card::*rate = &Card::copy_rate;
  if (kind == API(MemcpyHostToDevice)) rate = &Card::to_device_rate;
  if (kind == API(MemcpyDeviceToHost)) rate = &Card::to_host_rate;
  return Copy(to, from, bytes, stream, rate);
}

Status API(Memcpy)(void* to, const void* from, size_t bytes, API(MemcpyKind) kind) {
  const Status status = API(MemcpyAsync)(to, from, bytes, kind, nullptr);
  return status == API(Success) ? API(StreamSynchronize)(nullptr) : status;
}

Status API(MemcpyPeerAsync)(void* to, int /*to_device*/, const void* from, int /*from_device*/,
                            size_t bytes, ApiStream stream) {
  return Copy(to, from, bytes, stream, &Card::peer_rate);
}

Status API(DeviceCanAccessPeer)(int* can, int device, int peer) {
  return ReadCard(device, [&](const Card& card) { *can = device != peer && card.peer_rate > 0; });
}

Status API(DeviceEnablePeerAccess)(int peer, unsigned /*flags*/) {
  return ReadCard(peer, [](const Card& /*card*/) {});
}

Status API(StreamCreate)(ApiStream* stream) {
  Stream* made = nullptr;
  const Status status =
      Simulate([&](Simulator& simulator) { return simulator.CreateStream(made); });
  *stream = reinterpret_cast<ApiStream>(made);
  return status;
}

Status API(StreamCreateWithFlags)(ApiStream* stream, unsigned /*flags*/) {
  return API(StreamCreate)(stream);
}

Status API(StreamDestroy)(ApiStream /*stream*/) { return API(Success); }

Status API(StreamQuery)(ApiStream stream) {
  return Simulate([&](Simulator& simulator) { return simulator.Query(Own(stream)); });
}

Status API(StreamSynchronize)(ApiStream stream) {
  return Simulate([&](Simulator& simulator) { return simulator.Wait(Own(stream)); });
}

Status API(DeviceSynchronize)() {
  return Simulate([](Simulator& simulator) { return simulator.WaitForDevice(); });
}

Status API(StreamAddCallback)(ApiStream stream, API(StreamCallback_t) callback, void* argument,
                              unsigned /*flags*/) {
  return Simulate([&](Simulator& simulator) {
    return simulator.Enqueue(Own(stream),
                             {.callback = [=] { callback(stream, API(Success), argument); }});
  });
}

Status API(EventCreate)(ApiEvent* event) {
  return Simulate([&](Simulator& simulator) {
    const int error = simulator.Open();
    if (error == 0) *event = reinterpret_cast<ApiEvent>(new Event{.device = Simulator::current()});
    return error;
  });
}

Status API(EventRecord)(ApiEvent event, ApiStream stream) {
  return Simulate(
      [&](Simulator& simulator) { return simulator.Enqueue(Own(stream), {.event = Own(event)}); });
}

Status API(EventSynchronize)(ApiEvent event) {
  return Simulate([&](Simulator& simulator) { return simulator.Wait(*Own(event)); });
}

Status API(EventElapsedTime)(float* milliseconds, ApiEvent start, ApiEvent stop) {
  *milliseconds = static_cast<float>(1e3 * (Own(stop)->time - Own(start)->time));
  return API(Success);
}

Status API(EventDestroy)(ApiEvent event) {
  return Simulate([&](Simulator& simulator) {
    simulator.Wait(*Own(event));
    delete Own(event);
    return 0;
  });
}

// What a program with compiled kernels calls as it starts and ends.
#ifdef STAND_IN_HIP
void* __hipRegisterFatBinary(void* binary) { return binary; }
void __hipRegisterFunction() {}
void __hipRegisterVar() {}
void __hipUnregisterFatBinary() {}
#else
void* __cudaRegisterFatBinary(void* binary) { return binary; }
void __cudaRegisterFatBinaryEnd() {}
void __cudaRegisterFunction() {}
void __cudaRegisterVar() {}
void __cudaUnregisterFatBinary() {}

// A compiled kernel computes nothing here, and takes 100 us.
int __cudaPushCallConfiguration(dim3 /*grid*/, dim3 /*block*/, size_t /*shared*/, void* stream) {
  launch_stream = stream;
  return 0;
}
int __cudaPopCallConfiguration() { return 0; }
int __cudaGetKernel() { return 0; }
int __cudaLaunchKernel() {
  StandInBusy(launch_stream, 100e-6);
  return 0;
}
Status cudaLaunchKernel(const void* /*kernel*/, dim3 /*grid*/, dim3 /*block*/, void** /*arguments*/,
                        size_t /*shared*/, ApiStream /*stream*/) {
  return static_cast<Status>(__cudaLaunchKernel());
}
#endif

}  // extern "C"
#pragma GCC visibility pop

// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

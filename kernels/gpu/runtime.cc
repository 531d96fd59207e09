#include "gpu/runtime.h"

#include <stdexcept>
#include <string>

// The two runtimes differ in the prefix of their names, and little else.
#if defined(PEAKGATE_KERNELS_HIP)
#include <hip/hip_runtime_api.h>
#define VENDOR(name) hip##name
#else
#include <cuda_runtime_api.h>
#define VENDOR(name) cuda##name
#endif

namespace peakgate::kernels::gpu {
namespace {

using Status = VENDOR(Error_t);
using VendorStream = VENDOR(Stream_t);

#if defined(PEAKGATE_KERNELS_HIP)
Status AllocatePinned(void** data, std::size_t bytes) { return hipHostMalloc(data, bytes, 0); }
void FreePinned(void* data) { static_cast<void>(hipHostFree(data)); }
#else
Status AllocatePinned(void** data, std::size_t bytes) { return cudaMallocHost(data, bytes); }
void FreePinned(void* data) { static_cast<void>(cudaFreeHost(data)); }
#endif

void FreeOnDevice(void* data) { static_cast<void>(VENDOR(Free)(data)); }

void DestroyStream(void* stream) {
  static_cast<void>(VENDOR(StreamDestroy)(static_cast<VendorStream>(stream)));
}

// Otherwise the next launch would report the error as its own.
void ForgetLastError() { static_cast<void>(VENDOR(GetLastError)()); }

void CheckStatus(Status status, const char* action) {
  if (status == VENDOR(Success)) return;
  ForgetLastError();
  throw std::runtime_error(std::string(action) + " failed: " + VENDOR(GetErrorString)(status) +
                           " (error " + std::to_string(status) + ")");
}

}  // namespace

void CheckLaunch() { CheckStatus(VENDOR(GetLastError)(), "launching a kernel"); }

void SelectDevice(int index) { CheckStatus(VENDOR(SetDevice)(index), "selecting the GPU"); }

bool EnablePeerAccess(int from, int to) {
  int possible = 0;
  CheckStatus(VENDOR(DeviceCanAccessPeer)(&possible, from, to), "asking for peer access");
  if (possible == 0) return false;
  const Status status = VENDOR(DeviceEnablePeerAccess)(to, 0);
  if (status == VENDOR(ErrorPeerAccessAlreadyEnabled)) {
    ForgetLastError();
  } else {
    CheckStatus(status, "enabling peer access");
  }
  return true;
}

Memory::Memory(std::size_t bytes, Place place)
    : data_(nullptr, place == Place::kDevice ? FreeOnDevice : FreePinned) {
  void* data = nullptr;
  const bool on_device = place == Place::kDevice;
  const std::string action = "allocating " + std::to_string(bytes) + " bytes of " +
                             (on_device ? "GPU memory" : "pinned host memory");
  CheckStatus(on_device ? VENDOR(Malloc)(&data, bytes) : AllocatePinned(&data, bytes),
              action.c_str());
  data_.reset(data);
}

Stream::Stream() : handle_(nullptr, DestroyStream) {
  VendorStream stream = nullptr;
  CheckStatus(VENDOR(StreamCreate)(&stream), "creating a stream");
  handle_.reset(stream);
}

void Stream::Copy(Direction direction, const void* from, void* to, std::size_t bytes) const {
  auto kind = VENDOR(MemcpyDeviceToDevice);
  if (direction == Direction::kToDevice) kind = VENDOR(MemcpyHostToDevice);
  if (direction == Direction::kToHost) kind = VENDOR(MemcpyDeviceToHost);
  CheckStatus(VENDOR(MemcpyAsync)(to, from, bytes, kind, static_cast<VendorStream>(get())),
              "a copy");
}

void Stream::CopyToPeer(int from_device, const void* from, int to_device, void* to,
                        std::size_t bytes) const {
  CheckStatus(VENDOR(MemcpyPeerAsync)(to, to_device, from, from_device, bytes,
                                      static_cast<VendorStream>(get())),
              "a copy between GPUs");
}

void Stream::Poison(void* to, std::size_t bytes) const {
  CheckStatus(VENDOR(MemsetAsync)(to, 0xff, bytes, static_cast<VendorStream>(get())),
              "filling GPU memory");
}

void Stream::Wait() const {
  CheckStatus(VENDOR(StreamSynchronize)(static_cast<VendorStream>(get())), "work on the GPU");
}

}  // namespace peakgate::kernels::gpu

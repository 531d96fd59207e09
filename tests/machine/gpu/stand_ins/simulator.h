#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "machine/gpu/stand_ins/simulated_host.h"

// GPUs that compute nothing and take simulated time.
//
// The library replaces clock_gettime. A thread that waits for a GPU sleeps a twentieth of the time,
// and its monotonic clock is then set to the moment when the GPU finished, however late it woke. So
// a busy machine does not change what a test measures.
namespace stand_in {

// Error codes that CUDA and HIP share, and CUDA's for a device that is held.
inline constexpr int kOutOfMemory = 2;
inline constexpr int kDevicesUnavailable = 46;
inline constexpr int kNoDevice = 100;
inline constexpr int kInvalidDevice = 101;
inline constexpr int kInvalidHandle = 400;
inline constexpr int kNotReady = 600;

double Now();
void PassTimeUntil(double time);

struct Stream;

struct Event {
  int device = 0;
  Stream* stream = nullptr;
  double time = 0;
};

struct Operation {
  double queued_at = 0;
  double seconds = 0;
  Event* event = nullptr;
  std::function<void()> callback;
};

struct Stream {
  int device = 0;
  double free_at = 0;
  std::deque<Operation> queue;
};

struct SimulatedDevice {
  Card* card = nullptr;
  int card_index = 0;
  bool has_context = false;
  bool is_cold = false;
  int lasting_error = 0;
  std::vector<std::unique_ptr<Stream>> streams;  // the default one first
  std::size_t allocated_bytes = 0;
  double kernel_seconds = 0;  // so far
  double window_start = 0;
  double busy_in_window = 0;
};

// Each call that returns a number returns an error code.
class Simulator {
 public:
  explicit Simulator(bool is_amd);

  Host& host() { return host_; }
  int CountDevices(int& count) const;
  // Null for a number that is not visible.
  Card* CardOf(int device);

  static int current();
  int SetDevice(int device);
  // Makes the current device's context, if need be.
  int Open();

  int Allocate(void*& memory, std::size_t bytes, bool on_device);
  int Free(void* memory);
  int ReadMemory(std::size_t& free_bytes, std::size_t& total_bytes);

  int CreateStream(Stream*& stream);
  // A null stream is the current device's default one.
  int Enqueue(Stream* stream, Operation operation);
  int Launch(Stream* stream, double seconds);
  int Fill(Stream* stream, std::size_t bytes);
  Card& CardOf(Stream* stream) { return *devices_[Resolve(stream).device].card; }

  int Query(Stream* stream);
  int Wait(Stream* stream);
  int Wait(const Event& event);
  int WaitForDevice();

 private:
  struct Allocation {
    std::size_t bytes = 0;
    int device = -1;
  };

  int Open(int device);
  Stream& Resolve(Stream* stream);
  static void RunQueue(Stream& stream);
  void NoteWork(SimulatedDevice& device, double seconds) const;

  Host& host_;
  bool is_amd_;
  std::vector<SimulatedDevice> devices_;
  std::map<void*, Allocation> allocations_;
};

}  // namespace stand_in

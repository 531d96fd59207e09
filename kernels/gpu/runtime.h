#pragma once

#include <cstddef>
#include <memory>

#include "gpu/kernels.h"

// Memory, streams and copies, without the vendor's headers. The library that is linked decides
// between CUDA and HIP. A call that fails throws std::runtime_error with the runtime's own words.
namespace peakgate::kernels::gpu {

// Makes it this thread's current device, on which the objects below are made and kernels run.
void SelectDevice(int index);

// Lets the current device, `from`, reach the memory of `to`. False where the hardware cannot.
bool EnablePeerAccess(int from, int to);

enum class Place { kDevice, kPinnedHost };

// Bytes that start with no value.
class Memory {
 public:
  Memory(std::size_t bytes, Place place);
  void* get() const { return data_.get(); }

 private:
  std::unique_ptr<void, void (*)(void*)> data_;
};

template <typename T, Place kPlace = Place::kDevice>
class Buffer {
 public:
  explicit Buffer(std::size_t size) : size_(size), memory_(size * sizeof(T), kPlace) {}

  std::size_t size() const { return size_; }
  std::size_t bytes() const { return size_ * sizeof(T); }
  T* data() const { return static_cast<T*>(memory_.get()); }

 private:
  std::size_t size_;
  Memory memory_;
};

enum class Direction { kToDevice, kToHost, kWithinDevice };

// All but Wait() only queue their work.
class Stream {
 public:
  Stream();
  StreamHandle get() const { return handle_.get(); }

  void Copy(Direction direction, const void* from, void* to, std::size_t bytes) const;
  void CopyToPeer(int from_device, const void* from, int to_device, void* to,
                  std::size_t bytes) const;
  // Sets every bit, which is NaN in every floating-point type.
  void Poison(void* to, std::size_t bytes) const;
  void Wait() const;

 private:
  std::unique_ptr<void, void (*)(void*)> handle_;
};

}  // namespace peakgate::kernels::gpu

#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>

namespace peakgate::kernels {

// Aligned to a cache line and, from 256 KiB on, placed on huge pages where the kernel grants them.
// Release it with std::free. Throws std::bad_alloc.
void* AllocateAligned(std::size_t bytes);

// Aligned numbers that start with no value.
template <typename T>
class Array {
 public:
  explicit Array(std::size_t size)
      : size_(size), data_(static_cast<T*>(AllocateAligned(size * sizeof(T)))) {}

  std::size_t size() const { return size_; }
  T* data() { return data_.get(); }
  const T* data() const { return data_.get(); }
  T& operator[](std::size_t i) { return data()[i]; }
  const T& operator[](std::size_t i) const { return data()[i]; }

 private:
  struct Free {
    void operator()(T* data) const { std::free(data); }
  };

  std::size_t size_;
  std::unique_ptr<T, Free> data_;
};

}  // namespace peakgate::kernels

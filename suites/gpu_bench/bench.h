#pragma once

#include <peakgate/gpu.h>
#include <peakgate/workload.h>

#include <cstddef>
#include <utility>

#include "cpu/array.h"
#include "gpu/runtime.h"
#include "gpu_bench/floors.h"

namespace peakgate::kernels {

// One GPU with a stream, the sizes that suit it, and the ways to and from its memory. Making one
// selects the GPU. Sizes follow from what the fingerprint holds, so they are those of the baseline.
class Bench {
 public:
  explicit Bench(Gpu gpu) : gpu_(Selected(gpu)), floors_(FloorsFor(gpu)) {}

  Gpu gpu() const { return gpu_; }
  const GpuFloors& floors() const { return floors_; }
  const gpu::Stream& stream() const { return stream_; }

  // A power of two, well past the caches. Replay holds up to nine such arrays at once.
  std::size_t ArrayBytes() const;
  // The side of the largest square matrix in such an array, as a power of two.
  std::size_t Side(std::size_t element_bytes) const;
  // The same for a product, which also must not take long where the precision is slow.
  std::size_t GemmSide(std::size_t element_bytes, Precision precision) const;

  template <typename T>
  gpu::Buffer<T> Upload(const Array<T>& array) const {
    gpu::Buffer<T> buffer(array.size());
    stream_.Copy(gpu::Direction::kToDevice, array.data(), buffer.data(), buffer.bytes());
    stream_.Wait();
    return buffer;
  }

  template <typename T>
  Array<T> Download(const gpu::Buffer<T>& buffer) const {
    Array<T> array(buffer.size());
    stream_.Copy(gpu::Direction::kToHost, buffer.data(), array.data(), buffer.bytes());
    stream_.Wait();
    return array;
  }

  // An output that holds NaN, so that an element that is left out is noticed.
  template <typename T>
  gpu::Buffer<T> Unwritten(std::size_t size) const {
    gpu::Buffer<T> buffer(size);
    stream_.Poison(buffer.data(), buffer.bytes());
    stream_.Wait();
    return buffer;
  }

  // Work that is timed by the device, on this stream.
  template <typename Callable>
  Workload Timed(Callable callable) const {
    return Workload(std::move(callable)).On(gpu_).Stream(stream_.get());
  }

 private:
  static Gpu Selected(Gpu gpu) {
    gpu::SelectDevice(gpu.index());
    return gpu;
  }

  Gpu gpu_;
  GpuFloors floors_;
  gpu::Stream stream_;
};

}  // namespace peakgate::kernels

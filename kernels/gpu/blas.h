#pragma once

#include <memory>
#include <stdexcept>

#include "gpu/kernels.h"

namespace peakgate::kernels::gpu {

enum class Element { kFp16, kBf16, kFp32, kFp64 };

class MissingBlas : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// cuBLAS or hipBLAS, for one stream of the current device. It is loaded at run time: a host may
// lack it, and a program that links it would not even start there.
class Blas {
 public:
  // Throws MissingBlas when it is not installed, and std::runtime_error when it does not start.
  explicit Blas(StreamHandle stream);

  // Queues c = a * b, row-major and all of one type. 16-bit numbers are summed in fp32.
  void Gemm(Element element, GemmShape shape, const void* a, const void* b, void* c) const;

 private:
  // The handle goes first.
  std::unique_ptr<void, int (*)(void*)> library_;
  std::unique_ptr<void, int (*)(void*)> handle_;
  void* gemm_ = nullptr;
};

}  // namespace peakgate::kernels::gpu

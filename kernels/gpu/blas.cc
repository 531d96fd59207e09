#include "gpu/blas.h"

#include <dlfcn.h>

#include <array>
#include <cstdlib>
#include <string>
#include <vector>

#if defined(PEAKGATE_KERNELS_HIP)
#include <hip/hip_version.h>
#else
#include <cuda_runtime_api.h>
#endif

namespace peakgate::kernels::gpu {
namespace {

// The names and enumerators of a library, so that building needs none of its headers.
struct BlasAbi {
  const char* title;
  const char* root_variable;
  const char* default_root;
  std::vector<std::string> files;
  const char* create;
  const char* destroy;
  const char* set_stream;
  const char* gemm;
  int no_transpose;
  int default_algorithm;
  std::array<int, 4> types;  // by Element
  int sum_in_fp32;
  int sum_in_fp64;
};

BlasAbi VendorAbi() {
#if defined(PEAKGATE_KERNELS_HIP)
  // Only a hipBLAS of this runtime's release can use its streams. ROCm 7 changed the enumerators.
  using Files = std::vector<std::string>;
  return {.title = "hipBLAS",
          .root_variable = "ROCM_PATH",
          .default_root = "/opt/rocm",
          .files = HIP_VERSION_MAJOR < 6 ? Files{"libhipblas.so.1", "libhipblas.so.0"}
                                         : Files{"libhipblas.so.2"},
          .create = "hipblasCreate",
          .destroy = "hipblasDestroy",
          .set_stream = "hipblasSetStream",
          .gemm = "hipblasGemmEx",
          .no_transpose = 111,
          .default_algorithm = 160,
          .types = {150, 168, 151, 152},
          .sum_in_fp32 = 151,
          .sum_in_fp64 = 152};
#else
  // Streams belong to the driver, so any release will do. A newer one may need a newer driver.
  return {.title = "cuBLAS",
          .root_variable = "CUDA_HOME",
          .default_root = "/usr/local/cuda",
          .files = {"libcublas.so." + std::to_string(CUDART_VERSION / 1000), "libcublas.so.13",
                    "libcublas.so.12", "libcublas.so.11"},
          .create = "cublasCreate_v2",
          .destroy = "cublasDestroy_v2",
          .set_stream = "cublasSetStream_v2",
          .gemm = "cublasGemmEx",
          .no_transpose = 0,
          .default_algorithm = -1,
          .types = {2, 14, 0, 1},
          .sum_in_fp32 = 68,
          .sum_in_fp64 = 70};
#endif
}

const BlasAbi& Abi() {
  static const BlasAbi kAbi = VendorAbi();
  return kAbi;
}

using GemmFunction = int(void* handle, int transpose_a, int transpose_b, int m, int n, int k,
                         const void* alpha, const void* a, int a_type, int lda, const void* b,
                         int b_type, int ldb, const void* beta, void* c, int c_type, int ldc,
                         int sum_type, int algorithm);

void* OpenBlasLibrary() {
  const char* const set_root = std::getenv(Abi().root_variable);
  const std::string root = set_root != nullptr && *set_root != 0 ? set_root : Abi().default_root;
  std::string first_error;
  for (const std::string& folder : {std::string(), root + "/lib64/", root + "/lib/"}) {
    for (const std::string& file : Abi().files) {
      // It stays mapped, since it leaves threads and exit handlers behind.
      void* const library = ::dlopen((folder + file).c_str(), RTLD_NOW | RTLD_NODELETE);
      if (library != nullptr) return library;
      if (first_error.empty()) first_error = ::dlerror();
    }
  }
  throw MissingBlas(std::string(Abi().title) + " is not installed (" + first_error +
                    "); install it, or name its place in LD_LIBRARY_PATH or " +
                    Abi().root_variable);
}

template <typename Function>
Function* BlasFunction(void* library, const char* name) {
  void* const address = ::dlsym(library, name);
  if (address == nullptr) throw std::runtime_error(std::string(Abi().title) + " lacks " + name);
  return reinterpret_cast<Function*>(address);
}

void CheckBlas(int status, const char* function) {
  if (status == 0) return;
  throw std::runtime_error(std::string(function) + " failed with status " + std::to_string(status));
}

}  // namespace

Blas::Blas(StreamHandle stream)
    : library_(OpenBlasLibrary(), ::dlclose),
      handle_(nullptr, BlasFunction<int(void*)>(library_.get(), Abi().destroy)),
      gemm_(BlasFunction<void>(library_.get(), Abi().gemm)) {
  void* handle = nullptr;
  CheckBlas(BlasFunction<int(void**)>(library_.get(), Abi().create)(&handle), Abi().create);
  handle_.reset(handle);
  CheckBlas(BlasFunction<int(void*, void*)>(library_.get(), Abi().set_stream)(handle, stream),
            Abi().set_stream);
}

void Blas::Gemm(Element element, GemmShape shape, const void* a, const void* b, void* c) const {
  const std::array<float, 2> narrow = {1, 0};
  const std::array<double, 2> wide = {1, 0};
  const bool is_wide = element == Element::kFp64;
  const auto scalar = [&](std::size_t i) -> const void* {
    if (is_wide) return &wide[i];
    return &narrow[i];
  };
  const BlasAbi& abi = Abi();
  const int type = abi.types[static_cast<std::size_t>(element)];
  const auto m = static_cast<int>(shape.m);
  const auto n = static_cast<int>(shape.n);
  const auto k = static_cast<int>(shape.k);
  // The library is column-major, where the same bytes are the transpose: c' = b' * a'.
  CheckBlas(reinterpret_cast<GemmFunction*>(gemm_)(
                handle_.get(), abi.no_transpose, abi.no_transpose, n, m, k, scalar(0), b, type, n,
                a, type, k, scalar(1), c, type, n, is_wide ? abi.sum_in_fp64 : abi.sum_in_fp32,
                abi.default_algorithm),
            abi.gemm);
}

}  // namespace peakgate::kernels::gpu

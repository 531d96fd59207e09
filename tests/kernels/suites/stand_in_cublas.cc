// Stands in for cuBLAS's GEMM. It is compiled against the real header, so it only understands a
// caller that has the names, the parameters and the enumerators right.

#include <cublas_v2.h>
#include <dlfcn.h>

#include <cstdlib>

#include "reference/narrow_floats.h"

namespace {

struct ColumnMajor {
  int m, n, k;
  const void* a;
  int lda;
  const void* b;
  int ldb;
  void* c;
  int ldc;
};

template <typename T, typename Sum>
void Multiply(const ColumnMajor& p, const void* alpha, const void* beta) {
  const auto at = [](const void* matrix, int i) {
    return static_cast<Sum>(static_cast<const T*>(matrix)[i]);
  };
  const Sum keep = *static_cast<const Sum*>(beta);
  for (int j = 0; j < p.n; ++j) {
    for (int i = 0; i < p.m; ++i) {
      Sum sum = 0;
      for (int l = 0; l < p.k; ++l) sum += at(p.a, i + l * p.lda) * at(p.b, l + j * p.ldb);
      sum *= *static_cast<const Sum*>(alpha);
      if (keep != 0) sum += keep * at(p.c, i + j * p.ldc);
      static_cast<T*>(p.c)[i + j * p.ldc] = T(sum);
    }
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
struct cublasContext {
  cudaStream_t stream = nullptr;
  bool has_multiplied = false;
};

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

// It takes the time of the rate in STAND_IN_GEMM_FLOPS. Only a handle's first call computes.
cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t transa,
                            cublasOperation_t transb, int m, int n, int k, const void* alpha,
                            const void* a, cudaDataType a_type, int lda, const void* b,
                            cudaDataType b_type, int ldb, const void* beta, void* c,
                            cudaDataType c_type, int ldc, cublasComputeType_t sum_type,
                            cublasGemmAlgo_t algorithm) {
  if (transa != CUBLAS_OP_N || transb != CUBLAS_OP_N || b_type != a_type || c_type != a_type ||
      algorithm != CUBLAS_GEMM_DEFAULT ||
      sum_type != (a_type == CUDA_R_64F ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F)) {
    return CUBLAS_STATUS_NOT_SUPPORTED;
  }
  if (!handle->has_multiplied) {
    const ColumnMajor product{m, n, k, a, lda, b, ldb, c, ldc};
    if (a_type == CUDA_R_64F) Multiply<double, double>(product, alpha, beta);
    if (a_type == CUDA_R_32F) Multiply<float, float>(product, alpha, beta);
    if (a_type == CUDA_R_16F) Multiply<peakgate::kernels::HalfFloat, float>(product, alpha, beta);
    if (a_type == CUDA_R_16BF) Multiply<peakgate::kernels::BrainFloat, float>(product, alpha, beta);
    handle->has_multiplied = true;
  }
  const char* const rate = std::getenv("STAND_IN_GEMM_FLOPS");
  auto* const busy =
      reinterpret_cast<void (*)(void*, double)>(::dlsym(RTLD_DEFAULT, "StandInBusy"));
  if (rate == nullptr || busy == nullptr) return CUBLAS_STATUS_NOT_INITIALIZED;
  busy(handle->stream, 2.0 * m * n * k / std::strtod(rate, nullptr));
  return CUBLAS_STATUS_SUCCESS;
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

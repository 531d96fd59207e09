peakgate_add_suite(kernel_suite
  SOURCES gemm_suite.cc in_cache_suite.cc stream_suite.cc
  LIBRARIES peakgate_kernel_reference peakgate_kernels
  LABELS kernels)

peakgate_add_gpu_suites(kernel kernels gpu_suite.cc)

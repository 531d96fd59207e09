peakgate_add_test(kernels
  SOURCES kernels_test.cc
  LIBRARIES peakgate_kernel_reference PkgConfig::peakgate_hwy)

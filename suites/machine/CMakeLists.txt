find_package(PkgConfig REQUIRED)
pkg_check_modules(suite_openblas REQUIRED QUIET IMPORTED_TARGET openblas)

peakgate_add_suite(machine_suite
  SOURCES openblas_suite.cc
  LIBRARIES peakgate_kernel_reference PkgConfig::suite_openblas
  LABELS machine)

peakgate_add_gpu_suites(machine machine gpu_blas_suite.cc gpu_suite.cc)

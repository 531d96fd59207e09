# The GPU kernels, compiled for the CPU. A wide load from a bad address traps, as it does on a GPU.
add_library(emulated_gpu_kernels STATIC emulated_gpu.cc emulated_kernels.cc)
target_include_directories(emulated_gpu_kernels PUBLIC "${PROJECT_SOURCE_DIR}/kernels")
target_compile_options(emulated_gpu_kernels PRIVATE -O1 -Wno-unknown-pragmas -fno-strict-aliasing
                       -fsanitize=alignment -fsanitize-undefined-trap-on-error)

peakgate_add_test(kernels
  SOURCES gpu_kernels_test.cc kernels_test.cc
  LIBRARIES emulated_gpu_kernels peakgate_kernel_reference PkgConfig::peakgate_hwy)

if(PEAKGATE_BUILD_SUITES)
  add_subdirectory(suites)
endif()

find_package(Threads REQUIRED)

add_library(peakgate_kernels SHARED cpu/array.cc cpu/kernels.cc cpu/parallel.cc)
target_include_directories(peakgate_kernels PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(peakgate_kernels PRIVATE PkgConfig::peakgate_hwy Threads::Threads)
# SVE's vectors have no size at compile time, so they cannot form a register block. SSE4 and
# AVX3_DL add nothing that these kernels use.
target_compile_definitions(peakgate_kernels PUBLIC
  "HWY_DISABLED_TARGETS=(HWY_SSE4|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
set_source_files_properties(cpu/kernels.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(peakgate_kernel_reference STATIC reference/checking.cc reference/reference.cc)
target_link_libraries(peakgate_kernel_reference PUBLIC peakgate_kernels)

find_package(PkgConfig REQUIRED)
pkg_check_modules(benchmark_openblas REQUIRED QUIET IMPORTED_TARGET openblas)
add_executable(kernel_benchmark main.cc openblas.cc peers.cc race.cc)
target_include_directories(kernel_benchmark PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(kernel_benchmark PRIVATE peakgate_machine peakgate_kernel_reference
                      PkgConfig::benchmark_openblas ${CMAKE_DL_LIBS})

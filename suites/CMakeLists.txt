# Builds every suite of this host's toolkits.
add_custom_target(peakgate_suites)

# What the GPU suites share. Like them, it knows no vendor, and is compiled once.
add_library(peakgate_gpu_bench STATIC gpu_bench/bench.cc gpu_bench/floors.cc gpu_bench/problems.cc)
# The tests link it without a runtime.
set_source_files_properties(gpu_bench/floors.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(peakgate_gpu_bench PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(peakgate_gpu_bench PUBLIC peakgate_kernel_reference peakgate::peakgate)

# cuda_KIND_suite and hip_KIND_suite, from the object library gpu_KIND_tests.
function(peakgate_add_gpu_suites kind label)
  add_library(gpu_${kind}_tests OBJECT ${ARGN})
  target_link_libraries(gpu_${kind}_tests PUBLIC peakgate_gpu_bench)
  foreach(toolkit IN LISTS PEAKGATE_KERNEL_TOOLKITS)
    peakgate_add_suite(${toolkit}_${kind}_suite
      SOURCES $<TARGET_OBJECTS:gpu_${kind}_tests>
      LIBRARIES peakgate_gpu_bench peakgate_${toolkit}_kernels peakgate::${toolkit}
      LABELS ${label} gpu ${toolkit})
    add_dependencies(peakgate_suites ${toolkit}_${kind}_suite)
  endforeach()
endfunction()

add_subdirectory(kernels)
add_subdirectory(machine)
add_subdirectory(acceptance)
add_dependencies(peakgate_suites kernel_suite machine_suite)

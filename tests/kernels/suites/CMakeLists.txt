# The real suites, with the kernels emulated. They run on the stand-ins of tests/machine/gpu.
add_library(emulated_device OBJECT emulated_device.cc)
target_include_directories(emulated_device PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(emulated_device PUBLIC emulated_gpu_kernels ${CMAKE_DL_LIBS})

add_custom_target(emulated_suites)
function(peakgate_add_emulated_suite name toolkit)
  add_executable(${name})
  target_link_libraries(${name} PRIVATE ${ARGN} emulated_device peakgate_gpu_bench
                        emulated_gpu_kernels peakgate_${toolkit}_kernel_host peakgate::${toolkit})
  add_dependencies(emulated_suites ${name})
endfunction()

foreach(toolkit IN LISTS PEAKGATE_KERNEL_TOOLKITS)
  peakgate_add_emulated_suite(emulated_${toolkit}_suites ${toolkit}
                              gpu_kernel_tests gpu_machine_tests peakgate::main)
endforeach()

if("cuda" IN_LIST PEAKGATE_KERNEL_TOOLKITS)
  peakgate_add_emulated_suite(emulated_acceptance cuda gpu_acceptance_tests)
  if(EXISTS "${PEAKGATE_CUDA_INCLUDE_DIR}/cublas_v2.h")
    add_library(stand_in_cublas SHARED stand_in_cublas.cc)
    target_include_directories(stand_in_cublas PRIVATE "${PROJECT_SOURCE_DIR}/kernels")
    target_include_directories(stand_in_cublas SYSTEM PRIVATE "${PEAKGATE_CUDA_INCLUDE_DIR}")
    target_link_libraries(stand_in_cublas PRIVATE ${CMAKE_DL_LIBS})
    # The newest, which is sought first.
    set_target_properties(stand_in_cublas PROPERTIES OUTPUT_NAME cublas SOVERSION 13
                          LIBRARY_OUTPUT_DIRECTORY "$<1:${CMAKE_CURRENT_BINARY_DIR}/blas>")
    add_dependencies(emulated_suites stand_in_cublas)
  endif()
endif()

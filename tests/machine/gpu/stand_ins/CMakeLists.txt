# The stand-ins are loaded by programs under test, and need nothing but the C++ library.
function(peakgate_shape_stand_in target)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_compile_options(${target} PRIVATE -O0 -fno-sanitize=all)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON
                        CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

add_library(stand_in_state STATIC simulated_host.cc)
peakgate_shape_stand_in(stand_in_state)
add_library(stand_in_simulator OBJECT simulator.cc)
peakgate_shape_stand_in(stand_in_simulator)

add_library(stand_in_nvml SHARED nvml.cc)
peakgate_shape_stand_in(stand_in_nvml)
target_include_directories(stand_in_nvml PRIVATE "${PROJECT_SOURCE_DIR}/framework")
target_link_libraries(stand_in_nvml PRIVATE stand_in_state ${CMAKE_DL_LIBS})

add_library(peakgate_stand_ins STATIC datasheet_gpus.cc stand_in_host.cc sysfs_tree.cc)
target_link_libraries(peakgate_stand_ins PUBLIC peakgate_machine
                      peakgate_test_support stand_in_state)
target_include_directories(peakgate_stand_ins PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_options(peakgate_stand_ins PRIVATE -O0)
add_dependencies(peakgate_stand_ins stand_in_nvml)

set(runtimes "${CMAKE_CURRENT_BINARY_DIR}/runtimes")
add_library(stand_in_cuda_driver SHARED cuda_driver.cc)
peakgate_shape_stand_in(stand_in_cuda_driver)
set_target_properties(stand_in_cuda_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY "$<1:${runtimes}>")
add_library(stand_in_library SHARED library_runtime.cc)
peakgate_shape_stand_in(stand_in_library)
set_target_properties(stand_in_library PROPERTIES LIBRARY_OUTPUT_DIRECTORY "$<1:${runtimes}>")
add_dependencies(peakgate_stand_ins stand_in_cuda_driver stand_in_library)

foreach(toolkit cuda hip)
  set(${toolkit}_fixture "")
  if(NOT TARGET peakgate::${toolkit})
    continue()
  endif()
  set(${toolkit}_fixture "$<TARGET_FILE:gpu_fixture_${toolkit}>")
  string(TOUPPER ${toolkit} upper)
  # It takes the real library's name and the names of its symbol versions, so that it is loaded in
  # its place. Its own symbols have no version, and so fit any.
  file(REAL_PATH "${PEAKGATE_${upper}_RUNTIME}" real)
  string(REGEX MATCH "lib([a-z0-9]+)\\.so\\.([0-9]+)" soname "${real}")
  set(stem ${CMAKE_MATCH_1})
  set(major ${CMAKE_MATCH_2})
  set(versions "${soname} {};\n")
  if(toolkit STREQUAL "hip")
    set(versions "")
    foreach(version 4.2 4.3 4.4 4.5 5.0 5.1 5.2 5.3 5.5 5.6 6.0 6.1 6.2 6.4)
      string(APPEND versions "hip_${version} {};\n")
    endforeach()
  endif()
  file(GENERATE OUTPUT ${toolkit}.versions CONTENT "${versions}")

  set(target stand_in_${toolkit})
  add_library(${target} SHARED runtime.cc)
  peakgate_shape_stand_in(${target})
  target_compile_definitions(${target} PRIVATE STAND_IN_${upper}
    $<TARGET_PROPERTY:peakgate::${toolkit}_runtime,INTERFACE_COMPILE_DEFINITIONS>)
  target_include_directories(${target} SYSTEM PRIVATE "${PEAKGATE_${upper}_INCLUDE_DIR}")
  target_link_libraries(${target} PRIVATE stand_in_simulator stand_in_state Threads::Threads
                        ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/${toolkit}.versions")
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${stem} SOVERSION ${major}
                        LIBRARY_OUTPUT_DIRECTORY "$<1:${runtimes}>")
  add_dependencies(peakgate_stand_ins ${target})
endforeach()

file(GENERATE OUTPUT stand_in_paths.h CONTENT "#pragma once
namespace peakgate {
inline constexpr const char* kNvmlStandIn = R\"-($<TARGET_FILE:stand_in_nvml>)-\";
inline constexpr const char* kRuntimeStandIns = R\"-(${runtimes})-\";
inline constexpr const char* kCudaFixture = R\"-(${cuda_fixture})-\";
inline constexpr const char* kHipFixture = R\"-(${hip_fixture})-\";
}  // namespace peakgate
")

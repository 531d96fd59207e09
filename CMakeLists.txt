cmake_minimum_required(VERSION 3.22)
project(peakgate VERSION 0.3.0 LANGUAGES CXX
        DESCRIPTION "Performance gates for GoogleTest")

option(PEAKGATE_BUILD_SUITES "Build the kernels and their suites" ${PROJECT_IS_TOP_LEVEL})
option(PEAKGATE_BUILD_TESTS "Build peakgate's own tests" ${PROJECT_IS_TOP_LEVEL})
option(PEAKGATE_BUILD_BENCHMARKS "Build peakgate's own benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(PEAKGATE_INSTALL "Generate install rules" ${PROJECT_IS_TOP_LEVEL})
option(PEAKGATE_WERROR "Treat warnings in peakgate as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  enable_testing()
endif()

if(NOT PROJECT_IS_TOP_LEVEL AND NOT PEAKGATE_BUILD_SUITES AND NOT PEAKGATE_BUILD_TESTS AND
   NOT PEAKGATE_INSTALL)
  # In a user's project, only the client is built with that project's flags.
  include(framework/cmake/PeakgateTool.cmake)
  include(framework/cmake/PeakgateClient.cmake)
  _peakgate_find_or_build_tool()
  _peakgate_add_client("${PROJECT_SOURCE_DIR}/framework" "${PROJECT_SOURCE_DIR}/framework/include")
  return()
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    $<$<BOOL:${PEAKGATE_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # GCC bug 105329: a false warning inside std::string
endif()

include(framework/cmake/PeakgateDependencies.cmake)
add_subdirectory(framework)
if(PEAKGATE_BUILD_SUITES OR PEAKGATE_BUILD_TESTS)
  add_subdirectory(kernels)
endif()
if(PEAKGATE_BUILD_SUITES)
  add_subdirectory(suites)
endif()
if(PEAKGATE_BUILD_TESTS)
  add_subdirectory(tests)
endif()
if(PROJECT_IS_TOP_LEVEL AND PEAKGATE_INSTALL)
  add_subdirectory(packaging)
endif()

find_package(rapidcheck REQUIRED)

# For the tests' own sources alone. The product is built as its users build it.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
add_compile_options(-Werror)

# One binary a layer. These are plain unit tests: none is timed.
function(peakgate_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name}_test ${arg_SOURCES})
  target_link_libraries(${name}_test PRIVATE ${arg_LIBRARIES} peakgate_test_support rapidcheck
                        GTest::gmock GTest::gtest_main)
  # Test code needs no speed, and compiles three times faster without it.
  target_compile_options(${name}_test PRIVATE -O0)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES LABELS test TIMEOUT 900 ENVIRONMENT "RC_PARAMS=seed=1")
endfunction()

# The folders are the framework's. Those after end_to_end use its scratch projects.
foreach(folder support layers core/results core/settings core/statistics core/system protocol client
        machine observe store sides subjects/harness_files gate kernels end_to_end generated
        compatibility machine/gpu diagnosis causes commands/bundle commands ci manual)
  add_subdirectory(${folder})
endforeach()
if(PEAKGATE_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()

# Uses every CMake function, argument and target of release 0.1 that needs no GPU toolkit.
# The test sets `public_names`.
add_library(names OBJECT ${public_names})
target_link_libraries(names PRIVATE peakgate::peakgate)
add_library(plugin MODULE engine.cc)

peakgate_add_suite(perf SOURCES $<TARGET_OBJECTS:names> LIBRARIES engine LABELS first second
  PROPERTIES TIMEOUT 600 ENVIRONMENT "A=1;B=2" EXTRA_ARGS --gtest_brief=1
  RUNTIME_FILES plugin engine.h NO_ALIGN)

add_executable(mixed $<TARGET_OBJECTS:names>)
target_link_libraries(mixed GTest::gtest_main)
peakgate_discover_tests(mixed TEST_FILTER "*.Machine" LABELS third)

add_executable(no_suite_file $<TARGET_OBJECTS:names>)
target_link_libraries(no_suite_file PRIVATE peakgate::main)

add_test(NAME version COMMAND peakgate::cli --version)
foreach(name peakgate_add_benchmarks peakgate_add_gpu_library)
  if(NOT COMMAND ${name})
    message(FATAL_ERROR "${name} is gone")
  endif()
endforeach()

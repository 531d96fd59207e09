# The macros themselves are tested end to end, since they start processes and write files.
peakgate_add_test(client
  SOURCES core_use_test.cc heap_placement_test.cc mappings_test.cc sampler_test.cc
          thread_spread_test.cc workload_test.cc
  LIBRARIES peakgate_client peakgate_runner)

# Each public header compiles alone, as C++17, with no dependency but GoogleTest.
set(include_dir "${PROJECT_SOURCE_DIR}/framework/include")
file(GLOB headers CONFIGURE_DEPENDS "${include_dir}/peakgate/*.h")
set(gtest_dirs "$<TARGET_PROPERTY:GTest::gtest,INTERFACE_INCLUDE_DIRECTORIES>")
foreach(header IN LISTS headers)
  cmake_path(GET header STEM name)
  add_test(NAME public_header_${name} COMMAND_EXPAND_LISTS
    COMMAND ${CMAKE_CXX_COMPILER} -std=c++17 -Wall -Wextra -Wpedantic -Wconversion -Werror
            -fsyntax-only "-I${include_dir}" "-I$<JOIN:${gtest_dirs},;-I>" -include "${header}"
            -x c++ /dev/null)
  set_tests_properties(public_header_${name} PROPERTIES LABELS test)
endforeach()

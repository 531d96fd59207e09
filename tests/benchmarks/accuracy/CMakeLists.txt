add_executable(accuracy_benchmark EXCLUDE_FROM_ALL
  class_tables.cc large_runs.cc large_suite.cc main.cc neighbour.cc plan.cc rivals.cc
  scratch_consumer.cc simulation.cc table_parts.cc tables.cc trial_file.cc)
target_link_libraries(accuracy_benchmark PRIVATE peakgate_machine
                      peakgate_core peakgate_test_support)
target_compile_definitions(accuracy_benchmark PRIVATE
  PEAKGATE_ACCURACY_CONSUMER="${CMAKE_CURRENT_SOURCE_DIR}/consumer")

# The benchmark builds consumer/ as a project of its own. This target shows it to the linters.
file(GLOB consumer_sources CONFIGURE_DEPENDS consumer/*.cc)
add_library(accuracy_consumer OBJECT EXCLUDE_FROM_ALL ${consumer_sources})
target_include_directories(accuracy_consumer PRIVATE "${PROJECT_SOURCE_DIR}/framework/include")
target_link_libraries(accuracy_consumer PRIVATE GTest::gtest)
target_compile_options(accuracy_consumer PRIVATE -Wno-unknown-pragmas)
target_compile_definitions(accuracy_consumer PRIVATE LARGE_SUITE_TESTS=1 LARGE_SUITE_WORKLOADS="a")
# Two files have a main.
set_source_files_properties(consumer/overhead.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

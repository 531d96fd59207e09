if(NOT PEAKGATE_INSTALL)
  message(STATUS "The end-to-end tests are left out: they need PEAKGATE_INSTALL")
  return()
endif()

# A user's test sources, compiled once here and linked by every scratch project.
set(suite_objects "${CMAKE_CURRENT_BINARY_DIR}/suite_objects.cmake")
set(suites engine_suite habits_suite kinds_suite lone_suite metrics_suite verdict_suite)
set(objects "")
foreach(suite IN LISTS suites)
  add_library(end_to_end_${suite} OBJECT consumer/${suite}.cc)
  target_include_directories(end_to_end_${suite} PRIVATE "${PROJECT_SOURCE_DIR}/framework/include")
  target_link_libraries(end_to_end_${suite} PRIVATE GTest::gtest)
  target_compile_options(end_to_end_${suite} PRIVATE -O0)
  set_target_properties(end_to_end_${suite} PROPERTIES CXX_STANDARD 17 POSITION_INDEPENDENT_CODE ON)
  string(APPEND objects "set(${suite} [[$<TARGET_OBJECTS:end_to_end_${suite}>]])\n")
endforeach()
file(GENERATE OUTPUT "${suite_objects}" CONTENT "${objects}")

# The scratch projects compile their own copies. This one is for the warnings and the linter.
add_library(end_to_end_engine OBJECT consumer/counted.cc consumer/engine.cc)

set(prefix "${CMAKE_CURRENT_BINARY_DIR}/install prefix")
set(generator "${CMAKE_GENERATOR}")
configure_file(main_build.h.in main_build.h @ONLY)

# Scratch projects, for these tests and for those of other folders.
add_library(end_to_end_consumer STATIC consumer.cc)
target_include_directories(end_to_end_consumer PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(end_to_end_consumer PUBLIC peakgate_machine
                      peakgate_test_support GTest::gmock)
target_compile_options(end_to_end_consumer PRIVATE -O0)
list(TRANSFORM suites PREPEND end_to_end_)
add_dependencies(end_to_end_consumer ${suites} peakgate_client peakgate_cli peakgate_preload)

add_executable(end_to_end_test branches_test.cc client_test.cc commands_test.cc faults_test.cc
               gate_test.cc habits_test.cc judged_test.cc listed_test.cc metrics_test.cc
               old_side_test.cc own_tree_test.cc past_test.cc recording_test.cc run_test.cc
               runners_test.cc total_test.cc unchanged_test.cc verdicts_test.cc ways_in_test.cc)
target_link_libraries(end_to_end_test PRIVATE end_to_end_consumer GTest::gtest_main)
target_compile_options(end_to_end_test PRIVATE -O0)

add_test(NAME end_to_end.install
         COMMAND "${CMAKE_COMMAND}" --install "${PROJECT_BINARY_DIR}" --prefix "${prefix}")
set_tests_properties(end_to_end.install PROPERTIES LABELS test FIXTURES_SETUP installed)

# A ctest entry that runs after the installation, in any test folder.
function(peakgate_add_installed_test name target filter)
  add_test(NAME ${name} COMMAND ${target} "--gtest_filter=${filter}")
  set_tests_properties(${name} PROPERTIES
                       LABELS test TIMEOUT 900 COST 100 FIXTURES_REQUIRED installed)
endfunction()

add_test(NAME end_to_end.cmake_arguments
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/cmake-arguments" "${CMAKE_COMMAND}" "${prefix}")
set_tests_properties(end_to_end.cmake_arguments PROPERTIES LABELS test FIXTURES_REQUIRED installed)

# Several entries, so that `ctest -j` helps. The last filter takes whatever the others leave.
function(peakgate_add_end_to_end_part name filter)
  peakgate_add_installed_test(end_to_end.${name} end_to_end_test "${filter}")
endfunction()
peakgate_add_end_to_end_part(fetch_content "FetchContent.*")
peakgate_add_end_to_end_part(client "Client.*:WaysIn.*")
peakgate_add_end_to_end_part(old_side "OldSide.*")
peakgate_add_end_to_end_part(own_tree "OwnTree.*")
peakgate_add_end_to_end_part(recording "Recording.*:Faults.*")
peakgate_add_end_to_end_part(habits "Habits.*:Judged.*")
peakgate_add_end_to_end_part(large_suites "Run.*:Unchanged.*")
peakgate_add_end_to_end_part(metrics "Metrics.*")
peakgate_add_end_to_end_part(commands "Commands.*:Past.*")
peakgate_add_end_to_end_part(listed "Listed*:TwoBranches.*")
peakgate_add_end_to_end_part(two_free_cores "TwoFreeCores.*")
set_tests_properties(end_to_end.two_free_cores PROPERTIES
                     RUN_SERIAL ON COST 0 SKIP_REGULAR_EXPRESSION "no two free cores")
peakgate_add_end_to_end_part(gate
  "-TwoFreeCores.*:FetchContent.*:OldSide.*:Recording.*:Faults.*:Release01.*:Client.*:WaysIn.*:\
Habits.*:Judged.*:Run.*:Unchanged.*:Metrics.*:Commands.*:Past.*:OwnTree.*:Listed*:\
TwoBranches.*")

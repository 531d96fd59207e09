add_executable(fleet_sleepy_suite sleepy_suite.cc)
target_link_libraries(fleet_sleepy_suite PRIVATE peakgate::peakgate GTest::gtest_main)
target_compile_options(fleet_sleepy_suite PRIVATE -O0)

target_sources(commands_test PRIVATE dispatch_test.cc slurm_test.cc survey_test.cc)
target_compile_definitions(commands_test PRIVATE
  PEAKGATE_FLEET_TOOL="$<TARGET_FILE:peakgate_cli>"
  PEAKGATE_FLEET_SUITE="$<TARGET_FILE:fleet_sleepy_suite>")
add_dependencies(commands_test fleet_sleepy_suite peakgate_cli)
peakgate_add_commands_part(fleet "Fleet*-FleetOnSlurm.*")

add_test(NAME fleet.slurm COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/with-slurm"
         $<TARGET_FILE:commands_test> "--gtest_filter=FleetOnSlurm.*")
set_tests_properties(fleet.slurm PROPERTIES LABELS test TIMEOUT 900 COST 100 SKIP_RETURN_CODE 77)

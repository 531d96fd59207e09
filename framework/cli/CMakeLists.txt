if(NOT TARGET CLI11::CLI11)
  find_package(CLI11 2 REQUIRED)
endif()
# The commands are a library, for their tests. Other folders add theirs to it.
add_library(peakgate_cli_commands STATIC
  baselines.cc bundle.cc bundle_libraries.cc bundle_manifest.cc bundle_run.cc bundle_stage.cc
  diff.cc diff_sides.cc discover.cc doctor.cc fresh_build.cc launch.cc machine.cc record.cc
  records_in_use.cc test_list.cc)
target_link_libraries(peakgate_cli_commands PUBLIC peakgate_diagnosis peakgate_replay
                      peakgate_results)
target_compile_definitions(peakgate_cli_commands PUBLIC PEAKGATE_VERSION="${PROJECT_VERSION}")
# Nothing in the tool itself needs speed, and the option parser takes long to optimise.
target_compile_options(peakgate_cli_commands PUBLIC -O0)

add_executable(peakgate_cli command_line.cc machine_commands.cc main.cc project_commands.cc)
target_link_libraries(peakgate_cli PRIVATE peakgate_cli_commands CLI11::CLI11)
# One translation unit, so that the option parser is compiled once.
set_target_properties(peakgate_cli PROPERTIES UNITY_BUILD ON
  OUTPUT_NAME peakgate RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

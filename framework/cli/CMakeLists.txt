if(NOT TARGET CLI11::CLI11)
  find_package(CLI11 2 REQUIRED)
endif()
add_executable(peakgate_cli
  baselines.cc bundle.cc bundle_libraries.cc bundle_manifest.cc bundle_run.cc bundle_stage.cc
  diff.cc diff_sides.cc discover.cc doctor.cc fresh_build.cc launch.cc machine.cc main.cc record.cc
  records_in_use.cc report.cc test_list.cc)
target_link_libraries(peakgate_cli PRIVATE peakgate_diagnosis peakgate_replay peakgate_results
                      CLI11::CLI11)
target_compile_definitions(peakgate_cli PRIVATE PEAKGATE_VERSION="${PROJECT_VERSION}")
# Nothing in the tool itself needs speed, and the option parser takes long to optimise.
target_compile_options(peakgate_cli PRIVATE -O0)
set_target_properties(peakgate_cli PROPERTIES
  OUTPUT_NAME peakgate RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

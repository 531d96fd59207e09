peakgate_add_test(harness_files
  SOURCES catch2_test.cc json_files_test.cc nanobench_test.cc
  LIBRARIES peakgate_subjects)

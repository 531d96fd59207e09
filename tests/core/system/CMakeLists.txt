peakgate_add_test(system
  SOURCES descendants_test.cc encoding_test.cc file_lock_test.cc files_test.cc janitor_test.cc
          json_field_test.cc json_test.cc process_test.cc tasks_test.cc text_test.cc
  LIBRARIES peakgate_core)

peakgate_add_test(settings
  SOURCES settings_file_test.cc suite_list_test.cc suite_test.cc variables_test.cc
  LIBRARIES peakgate_core)

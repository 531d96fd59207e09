peakgate_add_test(results
  SOURCES result_files_test.cc text_report_test.cc
  LIBRARIES peakgate_results)

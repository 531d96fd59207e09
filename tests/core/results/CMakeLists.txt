peakgate_add_test(results
  SOURCES result_files_test.cc ../../reports/escapes_test.cc ../../reports/text_report_test.cc
  LIBRARIES peakgate_reports)

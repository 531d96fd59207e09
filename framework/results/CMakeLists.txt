peakgate_add_layer(results
  SOURCES capture.cc outcome.cc result.cc result_files.cc table.cc text_report.cc
  LIBRARIES peakgate_system)

peakgate_add_layer(results
  SOURCES capture.cc digest.cc escapes.cc fail_on.cc finding_lines.cc measurements.cc outcome.cc
          result.cc result_files.cc result_json.cc table.cc text_report.cc
  LIBRARIES peakgate_diagnosis peakgate_settings peakgate_system)

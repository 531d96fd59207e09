peakgate_add_layer(profiling
  SOURCES code_map.cc function_names.cc gains.cc hotspots.cc source_lines.cc stack_capture.cc
          symbol_file.cc thread_watch.cc trace.cc tracer.cc
  LIBRARIES peakgate_measurement PkgConfig::peakgate_dw)

target_sources(peakgate_assertions PRIVATE
  both_sides.cc changes.cc device_causes.cc evidence.cc inquiry.cc slower_functions.cc
  study.cc thread_trials.cc wasted_threads.cc)
target_link_libraries(peakgate_assertions PUBLIC peakgate_diagnosis peakgate_profiling)

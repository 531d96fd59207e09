peakgate_add_test(statistics
  SOURCES stopping_rule_test.cc summary_test.cc
  LIBRARIES peakgate_core)

find_path(PEAKGATE_BOOST_INCLUDE_DIR boost/math/distributions/students_t.hpp REQUIRED)
peakgate_add_layer(statistics
  SOURCES change.cc interval.cc stopping_rule.cc stored_margin.cc summary.cc)
target_include_directories(peakgate_statistics SYSTEM PRIVATE "${PEAKGATE_BOOST_INCLUDE_DIR}")

peakgate_add_test(observe SOURCES tracer_test.cc LIBRARIES peakgate_observe)

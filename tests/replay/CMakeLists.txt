peakgate_add_test(replay
  SOURCES calibration_test.cc codec_test.cc comparison_test.cc inputs_test.cc memory_test.cc
          protocol_test.cc throttling_test.cc verdict_test.cc worker_test.cc
  LIBRARIES peakgate_client peakgate_gate)

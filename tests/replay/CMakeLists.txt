peakgate_add_test(replay
  SOURCES comparison_test.cc memory_test.cc protocol_test.cc worker_test.cc
  LIBRARIES peakgate_replay)

peakgate_add_test(gate
  SOURCES calibration_test.cc counts_test.cc decide_test.cc inputs_test.cc peak_share_test.cc roofs_test.cc
          shared_packages_test.cc sweeps_test.cc throttling_test.cc timing_test.cc verdict_test.cc
          ../subjects/gtest/comparison_test.cc ../subjects/gtest/memory_test.cc
          ../subjects/gtest/worker_test.cc
  LIBRARIES peakgate_client peakgate_reports)

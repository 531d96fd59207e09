peakgate_add_layer(measurement
  SOURCES busy_share.cc cold_cache.cc core_use.cc description.cc device_profile.cc device_timer.cc
          parked_threads.cc peak_share.cc profile.cc roofs.cc rounds.cc sampler.cc stream_gate.cc
          thread_spread.cc timing.cc
  LIBRARIES peakgate_devices peakgate_hardware peakgate_settings peakgate_statistics
            peakgate_system)

peakgate_add_layer(measurement
  SOURCES cold_cache.cc core_use.cc description.cc parked_threads.cc peak_share.cc
          profile.cc rounds.cc sampler.cc timing.cc
  LIBRARIES peakgate_hardware peakgate_settings peakgate_statistics peakgate_system)

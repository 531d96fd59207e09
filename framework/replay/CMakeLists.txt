peakgate_add_layer(replay
  SOURCES channel.cc comparison.cc heap_placement.cc loaded_libraries.cc machine_lock.cc
          memory_room.cc old_side.cc pair.cc project.cc protocol.cc serve.cc worker.cc
  LIBRARIES peakgate_measurement peakgate_profiling peakgate_snapshots)

peakgate_add_layer(hardware
  SOURCES affinity.cc bandwidth_probe.cc compute_probe.cc cpu_quota.cc facts.cc fingerprint.cc
          instruction_sets.cc levels.cc peaks.cc probe.cc probe_loops.cc probe_team.cc
          stream_buffer.cc topology.cc
  LIBRARIES peakgate_system PkgConfig::peakgate_hwloc PkgConfig::peakgate_hwy)

# A peak must not depend on the user's flags or build type. These come last, so they win.
set(probe_options -O2 -fno-sanitize=all -fno-fast-math -fno-lto -DHWY_COMPILE_ALL_ATTAINABLE)
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  list(APPEND probe_options -fno-profile-instr-generate -fno-coverage-mapping)
endif()
set_source_files_properties(probe_loops.cc PROPERTIES
  COMPILE_OPTIONS "${probe_options}" SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)

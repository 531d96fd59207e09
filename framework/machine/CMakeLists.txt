# It links no vendor's runtime.
peakgate_add_layer(machine OPTIMIZE 1
  LIBRARIES peakgate_core PkgConfig::peakgate_hwloc PkgConfig::peakgate_hwy)

# A peak must not depend on the flags or the build type. These come last, so they win.
set(probe_options -O2 -fno-sanitize=all -fno-fast-math -fno-lto -DHWY_COMPILE_ALL_ATTAINABLE)
if(CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  list(APPEND probe_options -fno-profile-instr-generate -fno-coverage-mapping)
endif()
set_source_files_properties(cpu/dot_loops.cc cpu/probe_loops.cc PROPERTIES
  COMPILE_OPTIONS "${probe_options}" SKIP_UNITY_BUILD_INCLUSION ON)

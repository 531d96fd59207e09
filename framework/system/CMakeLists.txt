find_path(PEAKGATE_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
peakgate_add_layer(system
  SOURCES content_hash.cc file_lock.cc files.cc json.cc process.cc tasks.cc text.cc variables.cc
  LIBRARIES Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(peakgate_system SYSTEM PRIVATE "${PEAKGATE_XXHASH_INCLUDE_DIR}")
# Snapshots are hashed before every replay, also in a Debug build.
set_source_files_properties(content_hash.cc PROPERTIES
  COMPILE_OPTIONS -O2 SKIP_UNITY_BUILD_INCLUSION ON)

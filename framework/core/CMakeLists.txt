peakgate_add_layer(core OPTIMIZE 1 LIBRARIES peakgate_protocol)
target_link_libraries(peakgate_core PRIVATE Iconv::Iconv)
target_include_directories(peakgate_core SYSTEM PRIVATE
  "${PEAKGATE_BOOST_INCLUDE_DIR}" "${PEAKGATE_XXHASH_INCLUDE_DIR}")
# Snapshots are hashed before every replay, also in a Debug build.
set_source_files_properties(system/content_hash.cc PROPERTIES
  COMPILE_OPTIONS -O2 SKIP_UNITY_BUILD_INCLUSION ON)

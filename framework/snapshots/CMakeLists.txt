peakgate_add_layer(snapshots
  SOURCES build_step.cc cache.cc cache_layout.cc cmake_cache.cc fields.cc host_libraries.cc
          light_copy.cc loader_patches.cc manifest.cc objects.cc old_program.cc open_snapshot.cc
          paths.cc presets.cc rebuild.cc rebuild_entry.cc rebuild_options.cc relocation.cc
          take_snapshot.cc user_options.cc
  LIBRARIES peakgate_baselines peakgate_settings peakgate_system)

# Preloaded into old programs, so it needs nothing but the C library, whatever the user's flags.
# Its dlopen must end in a tail call, which takes optimisation and no instrumentation.
add_library(peakgate_redirect SHARED redirect_hooks.cc redirect_table.cc)
target_include_directories(peakgate_redirect PRIVATE "${PROJECT_SOURCE_DIR}/framework")
target_compile_options(peakgate_redirect PRIVATE
  -O2 -foptimize-sibling-calls -fno-exceptions -fno-rtti -fno-sanitize=all -fno-stack-protector
  -fno-lto -fno-profile-arcs -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS -U_GLIBCXX_DEBUG)
target_link_options(peakgate_redirect PRIVATE -fno-sanitize=all LINKER:--as-needed)
target_link_libraries(peakgate_redirect PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(peakgate_redirect PROPERTIES
  CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON PEAKGATE_INTERNAL ON)

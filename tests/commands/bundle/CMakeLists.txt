# Tests of the bundled suites as whole programs: on stand-ins, with no driver, and in a bundle.
if(NOT PEAKGATE_BUILD_SUITES OR NOT TARGET end_to_end_consumer)
  return()
endif()

add_library(old_library SHARED old_library.cc)
file(GENERATE OUTPUT old.versions CONTENT "OLD_1 { global: OldFunction; };\n")
target_compile_options(old_library PRIVATE -fno-sanitize=all)
target_link_options(old_library PRIVATE -fno-sanitize=all -nostdlib
                    "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/old.versions")
set_target_properties(old_library PROPERTIES NO_SONAME ON)

set(is_plain_release false)
if(CMAKE_BUILD_TYPE STREQUAL "Release" AND
   NOT " ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_RELEASE}" MATCHES " (-g|-O0|-fsanitize)")
  set(is_plain_release true)
endif()
configure_file(built_programs.h.in built_programs.h @ONLY)

add_executable(bundle_test bundle_test.cc gpu_floors_test.cc gpu_suites_test.cc)
target_include_directories(bundle_test PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(bundle_test PRIVATE end_to_end_consumer peakgate_stand_ins peakgate_gpu_bench
                      GTest::gtest_main)
target_compile_options(bundle_test PRIVATE -O0)
add_dependencies(bundle_test emulated_suites old_library peakgate_acceptance peakgate_suites)
peakgate_add_installed_test(bundle bundle_test "*Bundle.*")
peakgate_add_installed_test(gpu_suites bundle_test "-*Bundle.*")

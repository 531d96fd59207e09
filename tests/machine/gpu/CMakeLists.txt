add_subdirectory(fixture)
add_subdirectory(stand_ins)

add_executable(devices_test availability_test.cc datasheet_test.cc peaks_test.cc survey_test.cc
               timing_test.cc)
target_link_libraries(devices_test PRIVATE peakgate_stand_ins peakgate_client GTest::gmock
                      GTest::gtest_main)
target_compile_options(devices_test PRIVATE -O0)
foreach(toolkit cuda hip)
  if(TARGET gpu_fixture_${toolkit})
    add_dependencies(devices_test gpu_fixture_${toolkit})
  endif()
endforeach()
add_test(NAME devices COMMAND devices_test --gtest_brief=1 "--gtest_filter=-Replay*:KernelCheck*")
set_tests_properties(devices PROPERTIES LABELS test TIMEOUT 900)

if(TARGET end_to_end_consumer)
  file(GENERATE OUTPUT gpu_suite_object.h CONTENT "#pragma once
inline constexpr const char* kGpuSuiteObject = R\"-($<TARGET_OBJECTS:gpu_fixture_suite>)-\";
")
  target_sources(devices_test PRIVATE replay_test.cc ../../diagnosis/kernels/project_test.cc)
  target_include_directories(devices_test PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
  target_link_libraries(devices_test PRIVATE end_to_end_consumer peakgate_store)
  add_dependencies(devices_test gpu_fixture_suite)
  peakgate_add_installed_test(devices.replay devices_test "Replay*")
  peakgate_add_installed_test(kernel_check.projects devices_test "KernelCheck*")
endif()

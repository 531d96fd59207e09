peakgate_add_test(machine
  SOURCES cpu_quota_test.cc machine_test.cc probe_loops_test.cc probe_test.cc
  LIBRARIES peakgate_client peakgate_machine)

find_package(OpenMP QUIET COMPONENTS CXX)
if(OpenMP_CXX_FOUND AND NOT CMAKE_CROSSCOMPILING)
  add_executable(openmp_program openmp_program.cc)
  target_link_libraries(openmp_program PRIVATE peakgate_machine OpenMP::OpenMP_CXX)
  add_dependencies(machine_test openmp_program)
  target_compile_definitions(machine_test PRIVATE
    PEAKGATE_OPENMP_PROGRAM="$<TARGET_FILE:openmp_program>")
endif()

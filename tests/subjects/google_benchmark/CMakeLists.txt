find_package(benchmark REQUIRED)
# A user's program, compiled once here and linked by each scratch project.
add_library(google_benchmark_fixture OBJECT fixture.cc)
target_compile_options(google_benchmark_fixture PRIVATE -fno-sanitize=all)
target_link_libraries(google_benchmark_fixture PRIVATE benchmark::benchmark)
set_target_properties(google_benchmark_fixture PROPERTIES POSITION_INDEPENDENT_CODE ON)

target_sources(commands_test PRIVATE clocks_test.cc files_test.cc listing_test.cc
               pairing_test.cc project_test.cc)
target_compile_definitions(commands_test PRIVATE
  "PEAKGATE_BENCHMARK_FIXTURE=\"$<TARGET_OBJECTS:google_benchmark_fixture>\"")
add_dependencies(commands_test google_benchmark_fixture)
peakgate_add_commands_part(google_benchmark "Gbench*")

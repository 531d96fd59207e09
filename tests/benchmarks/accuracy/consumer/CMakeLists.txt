# A user's project. The accuracy benchmark copies this folder into a scratch repository.
cmake_minimum_required(VERSION 3.22)
project(accuracy LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)
enable_testing()
find_package(OpenMP REQUIRED)
find_package(Threads REQUIRED)
find_package(benchmark REQUIRED)
find_package(peakgate REQUIRED)

# The unrelated code is linked first, so that an edit to it moves all the rest.
add_library(workloads SHARED unrelated_library_code.cc chain.cc container_steps.cc library_steps.cc
            memory_steps.cc stalls.cc steps.cc system_steps.cc thread_steps.cc workloads.cc)
target_link_libraries(workloads PRIVATE OpenMP::OpenMP_CXX Threads::Threads
                      crypto re2 sqlite3 xxhash z zstd)

if(LARGE_SUITE_TESTS)
  peakgate_add_suite(large SOURCES large_suite.cc LIBRARIES workloads)
  target_compile_definitions(large PRIVATE
    LARGE_SUITE_TESTS=${LARGE_SUITE_TESTS} "LARGE_SUITE_WORKLOADS=\"${LARGE_SUITE_WORKLOADS}\"")
  return()
endif()

set(tests unrelated_test_code.cc suite.cc unaligned.cc unrelated_last_code.cc)
add_library(small_code STATIC small_code.cc)
target_compile_options(small_code PRIVATE -Os)
set(libraries small_code libbz2.a libexpat.a workloads)
peakgate_add_suite(accuracy_suite SOURCES ${tests} LIBRARIES ${libraries})
peakgate_add_suite(jemalloc_suite SOURCES ${tests} LIBRARIES ${libraries} jemalloc)
target_link_options(jemalloc_suite PRIVATE LINKER:--no-as-needed)

add_executable(rival unrelated_test_code.cc rival.cc)
target_link_libraries(rival PRIVATE workloads benchmark::benchmark)
# A copy loads the library that lies beside it, so that two variants can be compared.
set_target_properties(rival PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
peakgate_add_benchmarks(rival)

add_executable(overhead overhead.cc)
target_link_libraries(overhead PRIVATE peakgate::peakgate)

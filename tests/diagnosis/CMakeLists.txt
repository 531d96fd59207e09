peakgate_add_test(diagnosis
  SOURCES binaries_test.cc cpu_rules_test.cc diff_test.cc doctor_test.cc gpu_binaries_test.cc
          gpu_rules_test.cc host_test.cc loops_test.cc workshop.cc
          kernels/changes_test.cc kernels/figures_test.cc
  LIBRARIES peakgate_reports peakgate_stand_ins)
if(EXISTS "${PEAKGATE_CUDA_INCLUDE_DIR}/cuda_occupancy.h")
  target_sources(diagnosis_test PRIVATE kernels/occupancy_test.cc)
  target_include_directories(diagnosis_test SYSTEM PRIVATE "${PEAKGATE_CUDA_INCLUDE_DIR}")
endif()

# The tests compile their own tiny programs, since the flags are what they are about. A test whose
# tool or library is missing says so and skips.
find_program(PEAKGATE_TEST_NVCC nvcc HINTS /usr/local/cuda/bin)
find_program(PEAKGATE_TEST_HIPCC hipcc HINTS /opt/rocm/bin)
find_program(PEAKGATE_TEST_CLANG clang++)
find_library(PEAKGATE_TEST_OPENBLAS openblas)
find_file(PEAKGATE_TEST_REFERENCE_BLAS libblas.so.3
          PATHS "/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/blas" NO_DEFAULT_PATH)
find_library(PEAKGATE_TEST_LLVM_OPENMP NAMES libomp.so.5 omp)
file(GENERATE OUTPUT "${CMAKE_CURRENT_BINARY_DIR}/$<CONFIG>/diagnosis_tools.h" CONTENT
"#pragma once
namespace peakgate {
inline constexpr const char* kTool = R\"-($<TARGET_FILE:peakgate_cli>)-\";
inline constexpr const char* kCxx = R\"-(${CMAKE_CXX_COMPILER})-\";
inline constexpr const char* kClang = R\"-(${PEAKGATE_TEST_CLANG})-\";
inline constexpr const char* kNvcc = R\"-(${PEAKGATE_TEST_NVCC})-\";
inline constexpr const char* kHipcc = R\"-(${PEAKGATE_TEST_HIPCC})-\";
inline constexpr const char* kOpenBlas = R\"-(${PEAKGATE_TEST_OPENBLAS})-\";
inline constexpr const char* kReferenceBlas = R\"-(${PEAKGATE_TEST_REFERENCE_BLAS})-\";
inline constexpr const char* kLlvmOpenMp = R\"-(${PEAKGATE_TEST_LLVM_OPENMP})-\";
inline constexpr const char* kClientLibrary = R\"-($<TARGET_FILE:peakgate_client>)-\";
inline constexpr const char* kBaseLibrary = R\"-($<TARGET_FILE:peakgate_base>)-\";
inline constexpr const char* kOwnCodeMark = R\"-(${PROJECT_SOURCE_DIR}/framework/base/own_code_mark.h)-\";
inline constexpr const char* kGoogleTest = R\"-($<TARGET_FILE:GTest::gtest>)-\";
}  // namespace peakgate
")
target_include_directories(diagnosis_test PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/$<CONFIG>")
add_dependencies(diagnosis_test peakgate_cli peakgate_client)

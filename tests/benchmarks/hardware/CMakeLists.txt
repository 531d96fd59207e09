# A project of its own, which scripts/hardware-accuracy builds. The tests of the causes run some of it.
cmake_minimum_required(VERSION 3.22)
project(hardware_trials CXX)
find_package(peakgate REQUIRED)
enable_testing()

file(GLOB sources *.cc)
peakgate_add_suite(trials SOURCES ${sources})
target_compile_features(trials PRIVATE cxx_std_17)
target_compile_options(trials PRIVATE -O2 -g -fno-tree-vectorize -mavx2 -mfma)

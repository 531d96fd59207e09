if(CMAKE_VERSION VERSION_LESS 3.22)
  message(FATAL_ERROR "peakgate needs CMake 3.22 or newer")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/PeakgateDependencies.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/peakgateTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/PeakgateSuites.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/PeakgateGpus.cmake")
_peakgate_add_back_ends("${CMAKE_CURRENT_LIST_DIR}/back_end.cc"
                        "$<TARGET_PROPERTY:peakgate::peakgate,INTERFACE_INCLUDE_DIRECTORIES>")

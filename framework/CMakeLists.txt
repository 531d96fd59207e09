include(GNUInstallDirs)
include(cmake/PeakgateClient.cmake)
include(cmake/PeakgateLayers.cmake)

# What a test program links: base, protocol and client. The tool shares the first two.
_peakgate_add_client_libraries("${CMAKE_CURRENT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}/include")

# The tool, from the bottom up. Each folder names the layers that it may use.
add_subdirectory(core)
add_subdirectory(machine)
add_subdirectory(elf)
add_subdirectory(observe)
add_subdirectory(store)
add_subdirectory(sides)
add_subdirectory(diagnosis)
add_subdirectory(subjects)
add_subdirectory(gate)
add_subdirectory(causes)
add_subdirectory(reports)
add_subdirectory(runner)
add_subdirectory(commands)
add_subdirectory(cmake)

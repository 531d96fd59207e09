include(GNUInstallDirs)
if(NOT TARGET nlohmann_json::nlohmann_json)
  find_package(nlohmann_json 3.10 REQUIRED)
endif()

# One static library a layer, so that a dependency in the wrong direction does not link.
function(peakgate_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  set(target peakgate_${name})
  add_library(${target} STATIC ${arg_SOURCES})
  target_include_directories(${target} PUBLIC
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/framework/include>"
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/framework>")
  target_link_libraries(${target} PUBLIC ${arg_LIBRARIES} fmt::fmt
    $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON PEAKGATE_INTERNAL ON)
  set_property(GLOBAL APPEND PROPERTY PEAKGATE_LAYERS ${target})
endfunction()

add_subdirectory(system)
add_subdirectory(statistics)
add_subdirectory(hardware)
add_subdirectory(settings)
add_subdirectory(measurement)
add_subdirectory(baselines)
add_subdirectory(snapshots)
add_subdirectory(replay)
add_subdirectory(results)
add_subdirectory(assertions)
add_subdirectory(cli)
add_subdirectory(cmake)

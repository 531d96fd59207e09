# The tool's time goes to the workloads and the kernel, and more optimisation only makes it slow to
# compile. What must be fast says so itself.
function(peakgate_shape_tool_target target level)
  target_compile_options(${target} PRIVATE "$<$<NOT:$<CONFIG:Debug>>:-O${level}>")
  # Most of a source's compile time goes to headers and templates that its neighbours use too.
  if(NOT DEFINED CMAKE_UNITY_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 20)
  endif()
endfunction()

# Makes the static library peakgate_<name> from all sources below the current folder, but for those
# in the sub-folder EXCEPT. It can include only the layers among its LIBRARIES.
function(peakgate_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "EXCEPT;OPTIMIZE" "LIBRARIES")
  set(target peakgate_${name})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cc)
  if(arg_EXCEPT)
    list(FILTER sources EXCLUDE REGEX "^${arg_EXCEPT}/")
  endif()
  add_library(${target} STATIC ${sources})
  _peakgate_show_folder(${target} "${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(${target} PUBLIC ${arg_LIBRARIES} fmt::fmt nlohmann_json::nlohmann_json)
  set_target_properties(${target} PROPERTIES PEAKGATE_INTERNAL ON)
  peakgate_shape_tool_target(${target} ${arg_OPTIMIZE})
endfunction()

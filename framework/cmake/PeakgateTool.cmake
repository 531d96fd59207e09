# Gives a project that holds peakgate's sources the tool, as peakgate::cli: an installed one that
# fits, or else one that is built apart from the project's flags and targets.
include_guard(GLOBAL)
cmake_policy(VERSION 3.22)

set(PEAKGATE_TOOL "" CACHE STRING "The peakgate tool to use; empty seeks an installed one")
option(PEAKGATE_USE_INSTALLED_TOOL "Use an installed peakgate tool where it fits" ON)
set(PEAKGATE_TOOL_CMAKE_ARGS "" CACHE STRING "Further CMake arguments for building the tool")

# Sets `result` to whether the tool can serve this client.
function(_peakgate_ask_tool tool result)
  file(STRINGS "${PROJECT_SOURCE_DIR}/framework/protocol/requests.h" line REGEX "kProtocol =")
  string(REGEX MATCH "[0-9]+" protocol "${line}")
  execute_process(COMMAND "${tool}" fits --release=${PROJECT_VERSION} --protocol=${protocol}
                  RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET TIMEOUT 60)
  string(COMPARE EQUAL "${status}" 0 fits)
  set(${result} ${fits} PARENT_SCOPE)
endfunction()

# Sets `tool`, or leaves it empty.
function(_peakgate_find_tool)
  set(tool "${PEAKGATE_TOOL}")
  if(NOT tool)
    set(tool "$ENV{PEAKGATE_TOOL}")
  endif()
  if(DEFINED ENV{PEAKGATE_INTERNAL_TOOL})
    # A baseline's rebuild. Its suites only serve measurements.
    set(tool "$ENV{PEAKGATE_INTERNAL_TOOL}")
  elseif(tool)
    _peakgate_ask_tool("${tool}" fits)
    if(NOT fits OR NOT IS_ABSOLUTE "${tool}")
      message(FATAL_ERROR "PEAKGATE_TOOL: ${tool} is not the full path of a peakgate "
                          "${PROJECT_VERSION} tool that can serve these sources; name one, or unset it")
    endif()
  elseif(PEAKGATE_USE_INSTALLED_TOOL)
    find_program(peakgate_installed_tool peakgate NO_CACHE)
    if(peakgate_installed_tool)
      file(REAL_PATH "${peakgate_installed_tool}" tool)
      file(REAL_PATH "${PROJECT_BINARY_DIR}" own_folder)
      cmake_path(IS_PREFIX own_folder "${tool}" is_own)
      _peakgate_ask_tool("${tool}" fits)
      if(NOT fits)
        message(STATUS "peakgate: ${tool} does not fit peakgate ${PROJECT_VERSION}")
      endif()
      if(is_own OR NOT fits)
        set(tool "")
      endif()
    endif()
  endif()
  set(tool "${tool}" PARENT_SCOPE)
endfunction()

# Makes the target peakgate_cli, which builds the tool in `folder`.
function(_peakgate_build_tool folder)
  set(without_flags "${CMAKE_COMMAND}" -E env)
  foreach(name CFLAGS CXXFLAGS LDFLAGS MAKEFLAGS MFLAGS MAKELEVEL CMAKE_TOOLCHAIN_FILE)
    list(APPEND without_flags --unset=${name})
  endforeach()
  string(REPLACE " Multi-Config" "" generator "${CMAKE_GENERATOR}")
  set(compiler "")
  if(NOT CMAKE_CROSSCOMPILING)
    set(compiler "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}")
  endif()
  execute_process(
    COMMAND ${without_flags} "${CMAKE_COMMAND}" -S "${PROJECT_SOURCE_DIR}" -B "${folder}"
            -G "${generator}" "-DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}" ${compiler}
            "-DCMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH}" -DCMAKE_BUILD_TYPE=Release
            -DPEAKGATE_BUILD_SUITES=OFF -DPEAKGATE_BUILD_TESTS=OFF -DPEAKGATE_INSTALL=OFF
            -DPEAKGATE_GPUS=OFF ${PEAKGATE_TOOL_CMAKE_ARGS}
    OUTPUT_QUIET ERROR_VARIABLE errors RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "peakgate: the tool cannot be built. Install it, or install its packages "
                        "with ${PROJECT_SOURCE_DIR}/scripts/install-dependencies.\n${errors}")
  endif()
  set(jobs "$ENV{CMAKE_BUILD_PARALLEL_LEVEL}")
  if(NOT jobs)
    include(ProcessorCount)
    ProcessorCount(jobs)
  endif()
  add_custom_target(peakgate_cli ALL
    COMMAND ${without_flags} "${CMAKE_COMMAND}" --build "${folder}" --parallel ${jobs}
            --target peakgate_cli
    COMMENT "Building the peakgate tool" USES_TERMINAL VERBATIM)
endfunction()

function(_peakgate_find_or_build_tool)
  _peakgate_find_tool()
  if(tool)
    message(STATUS "peakgate: using the tool ${tool}")
    add_custom_target(peakgate_cli)
  else()
    set(folder "${PROJECT_BINARY_DIR}/tool")
    message(STATUS "peakgate: the tool will be built in ${folder}")
    _peakgate_build_tool("${folder}")
    set(tool "${folder}/bin/peakgate")
  endif()
  # Either way, scripts find it in one place.
  set(link "${PROJECT_BINARY_DIR}/bin/peakgate")
  if(NOT tool STREQUAL link)
    file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
    file(CREATE_LINK "${tool}" "${link}" SYMBOLIC)
  endif()

  add_executable(peakgate::cli IMPORTED GLOBAL)
  set_target_properties(peakgate::cli PROPERTIES IMPORTED_LOCATION "${tool}")
  add_dependencies(peakgate::cli peakgate_cli)
endfunction()

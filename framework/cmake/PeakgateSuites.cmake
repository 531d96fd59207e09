# The functions that make suites. docs/cmake.md describes them.
include_guard(GLOBAL)
cmake_policy(VERSION 3.22)
include("${CMAKE_CURRENT_LIST_DIR}/PeakgateOwnTargets.cmake")

function(peakgate_add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NO_ALIGN" ""
                        "SOURCES;LIBRARIES;LABELS;PROPERTIES;EXTRA_ARGS;RUNTIME_FILES")
  if(NOT arg_SOURCES)
    message(FATAL_ERROR "peakgate_add_suite(${name}): SOURCES is missing")
  endif()
  set(arg_TEST_FILTER "")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} peakgate::main)
  _peakgate_register(peakgate_add_suite ${name})
endfunction()

function(peakgate_discover_tests target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NO_ALIGN" "TEST_FILTER"
                        "LABELS;PROPERTIES;EXTRA_ARGS;RUNTIME_FILES")
  if(NOT TARGET ${target})
    message(FATAL_ERROR "peakgate_discover_tests(${target}): there is no such target")
  endif()
  # Not target_link_libraries, whose two signatures cannot be mixed on one target.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES peakgate::peakgate)
  _peakgate_register(peakgate_discover_tests ${target})
endfunction()

# The target is a Google Benchmark program. Nothing is linked to it.
function(peakgate_add_benchmarks target)
  set(peaks PEAK_FLOPS PEAK_BANDWIDTH ROOFLINE)
  set(lists LABELS PROPERTIES EXTRA_ARGS RUNTIME_FILES)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NO_ALIGN" "TEST_FILTER" "${lists};${peaks}")
  set(type "")
  if(TARGET ${target})
    get_target_property(type ${target} TYPE)
    get_target_property(imported ${target} IMPORTED)
  endif()
  if(NOT type STREQUAL "EXECUTABLE" OR imported)
    message(FATAL_ERROR "peakgate_add_benchmarks(${target}): this project builds no such executable")
  endif()
  # In the order given, since a keyword may be repeated. The tool checks the words.
  set(kind_lines "google_benchmark=1\n")
  set(is_peak FALSE)
  foreach(word IN LISTS ARGN)
    if(word IN_LIST peaks)
      set(is_peak TRUE)
    elseif(word IN_LIST lists OR word MATCHES "^(NO_ALIGN|TEST_FILTER)$")
      set(is_peak FALSE)
    endif()
    if(is_peak)
      string(APPEND kind_lines "peak_word=${word}\n")
    endif()
  endforeach()
  _peakgate_register(peakgate_add_benchmarks ${target})
endfunction()

# The target holds CUDA or HIP code. It is built as it would be anyway, and is read, never run.
function(peakgate_add_kernel_check target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LABELS;PROPERTIES")
  set(type "")
  if(TARGET ${target})
    get_target_property(aliased ${target} ALIASED_TARGET)
    if(aliased)
      set(target ${aliased})
    endif()
    get_target_property(type ${target} TYPE)
    get_target_property(imported ${target} IMPORTED)
  endif()
  if(NOT type MATCHES "^(EXECUTABLE|(STATIC|SHARED|MODULE|OBJECT)_LIBRARY)$" OR imported)
    message(FATAL_ERROR "peakgate_add_kernel_check(${target}): this project builds no such program "
                        "or library")
  endif()
  # The suite has a target of its own, since the checked one may be a suite too.
  set(name ${target}_kernel_check)
  if(TARGET ${name})
    message(FATAL_ERROR "peakgate_add_kernel_check(${target}): the target ${name} exists already")
  elseif(type STREQUAL "OBJECT_LIBRARY")
    add_library(${name} STATIC $<TARGET_OBJECTS:${target}>)
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
    set(checked ${name})
  else()
    add_custom_target(${name} ALL)
    add_dependencies(${name} ${target})
    set(checked ${target})
  endif()
  set(kind_lines "kernel_check=1\n")
  _peakgate_register(peakgate_add_kernel_check ${name})
endfunction()

# Reads the caller's arg_* variables, since passing them on would split values that hold a ";".
function(_peakgate_register caller target)
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "${caller}(${target}): unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  get_target_property(registered ${target} PEAKGATE_SUITE)
  if(registered)
    message(FATAL_ERROR "${caller}(${target}): the target is a suite already; "
                        "join the filters with \":\" in one call")
  endif()
  set_property(TARGET ${target} PROPERTY PEAKGATE_SUITE ON)
  add_dependencies(${target} peakgate_tool_path)

  set(lines "")
  if(caller MATCHES "_(benchmarks|kernel_check)$")
    set(lines "${kind_lines}")
  endif()
  foreach(label IN LISTS arg_LABELS)
    string(APPEND lines "label=${label}\n")
  endforeach()
  set(has_value TRUE)
  foreach(word IN LISTS arg_PROPERTIES)
    string(APPEND lines "property=${word}\n")
    string(COMPARE EQUAL "${has_value}" "0" has_value)
  endforeach()
  if(NOT has_value)
    message(FATAL_ERROR "${caller}(${target}): PROPERTIES takes names and values in turn; "
                        "quote a value that is a list")
  endif()
  foreach(word IN LISTS arg_EXTRA_ARGS)
    string(APPEND lines "argument=${word}\n")
  endforeach()
  foreach(file IN LISTS arg_RUNTIME_FILES)
    if(TARGET "${file}")
      set(file "$<TARGET_FILE:${file}>")
    endif()
    if(file MATCHES "\\$<TARGET_FILE:([^>]+)>")
      add_dependencies(${target} ${CMAKE_MATCH_1})
      set_property(TARGET ${target} APPEND PROPERTY PEAKGATE_PLUGINS ${CMAKE_MATCH_1})
    elseif(NOT file MATCHES "^\\$<")
      cmake_path(ABSOLUTE_PATH file NORMALIZE)
    endif()
    string(APPEND lines "runtime_file=${file}\n")
  endforeach()
  if(caller MATCHES "_kernel_check$")
    _peakgate_generate(${target} ${checked} "" "${lines}")
    return()
  endif()
  _peakgate_generate(${target} ${target} "${arg_TEST_FILTER}" "${lines}")

  # At the very end, when every library exists and has been linked.
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [==[${CMAKE_SOURCE_DIR}]==]
                            CALL _peakgate_finish_suite ${target} ${arg_NO_ALIGN})")
endfunction()

# `program` is the target whose file the suite judges.
function(_peakgate_generate target program filter lines)
  set(folder "${CMAKE_BINARY_DIR}/peakgate/suites/$<IF:$<BOOL:$<CONFIG>>,$<CONFIG>,default>")
  set(suite_file "${folder}/${target}.peakgate")
  string(CONCAT content
    "name=${target}\n"
    "executable=$<TARGET_FILE:${program}>\n"
    "source_dir=${CMAKE_SOURCE_DIR}\n"
    "build_dir=${CMAKE_BINARY_DIR}\n"
    "directory=${CMAKE_CURRENT_BINARY_DIR}\n"
    "cmake=${CMAKE_COMMAND}\n"
    "configuration=$<CONFIG>\n"
    "compiler=${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}\n"
    "test_filter=${filter}\n"
    "redirect_library=$<TARGET_FILE:peakgate::redirect>\n"
    "${lines}"
    "$<GENEX_EVAL:$<TARGET_PROPERTY:${target},PEAKGATE_LINES>>")
  set(outputs "${suite_file}")
  if(program STREQUAL target)
    list(APPEND outputs "$<TARGET_FILE:${target}>.peakgate")
  endif()
  foreach(output IN LISTS outputs)
    file(GENERATE OUTPUT "${output}" CONTENT "${content}" CONDITION $<COMPILE_LANGUAGE:CXX>)
  endforeach()

  # Suites that an earlier configuration had, and this one lacks, must not be recorded.
  get_property(cleared GLOBAL PROPERTY PEAKGATE_CLEARED_SUITES)
  if(NOT cleared)
    file(REMOVE_RECURSE "${CMAKE_BINARY_DIR}/peakgate/suites")
    set_property(GLOBAL PROPERTY PEAKGATE_CLEARED_SUITES ON)
  endif()

  set(labels perf ${arg_LABELS})
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/${target}_peakgate")
  file(READ "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/PeakgateTests.cmake.in" script)
  string(CONFIGURE "${script}" script @ONLY)
  get_property(multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  if(multi_config)
    file(GENERATE OUTPUT "${stem}-$<LOWER_CASE:$<CONFIG>>.cmake" CONTENT "${script}")
    file(WRITE "${stem}.cmake"
      "string(TOLOWER \"\${CTEST_CONFIGURATION_TYPE}\" peakgate_config)\n"
      "include(\"${stem}-\${peakgate_config}.cmake\" OPTIONAL RESULT_VARIABLE peakgate_found)\n"
      "if(NOT peakgate_found)\n"
      "  add_test(${target}_NEEDS_A_CONFIGURATION run_ctest_with_-C)\n"
      "  set_tests_properties(${target}_NEEDS_A_CONFIGURATION PROPERTIES LABELS \"${labels}\")\n"
      "endif()\n")
  else()
    file(GENERATE OUTPUT "${stem}.cmake" CONTENT "${script}")
  endif()
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${stem}.cmake")
endfunction()

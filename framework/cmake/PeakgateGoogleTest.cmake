# Chooses the GoogleTest that the client is compiled against and linked with: the project's own,
# where it has one. A listener that was compiled for another version would link, and then misbehave.
include_guard(GLOBAL)
cmake_policy(VERSION 3.22)
include(GoogleTest)

# Of the target's gtest.h; empty where that cannot be found.
function(_peakgate_hash_googletest target result)
  set(${result} "" PARENT_SCOPE)
  get_target_property(folders ${target} INTERFACE_INCLUDE_DIRECTORIES)
  foreach(folder IN LISTS folders)
    if(EXISTS "${folder}/gtest/gtest.h")
      file(SHA256 "${folder}/gtest/gtest.h" hash)
      set(${result} ${hash} PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

# An installed package holds a compiled client, which serves where it would come out the same.
function(_peakgate_prebuilt_client_fits googletest result)
  set(${result} FALSE PARENT_SCOPE)
  get_property(built_with GLOBAL PROPERTY PEAKGATE_PREBUILT_WITH)
  get_target_property(imported ${googletest} IMPORTED)
  if(NOT built_with OR NOT imported)
    return()
  endif()
  _peakgate_hash_googletest(${googletest} hash)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  get_directory_property(options COMPILE_OPTIONS)
  get_directory_property(definitions COMPILE_DEFINITIONS)
  if(built_with STREQUAL "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} ${hash}" AND
     NOT "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}} ${options} ${definitions}" MATCHES
         "_GLIBCXX_(DEBUG|USE_CXX11_ABI)|GTEST_|-stdlib|-m32|-fsanitize=(memory|thread)")
    set(${result} TRUE PARENT_SCOPE)
  endif()
endfunction()

# conda's GoogleTest needs the libstdc++ beside it, which the program loads in any case. The system's
# compiler would link against its own, older one.
function(_peakgate_conda_runtime googletest result)
  set(${result} "" PARENT_SCOPE)
  get_target_property(imported ${googletest} IMPORTED)
  get_target_property(type ${googletest} TYPE)
  if(imported AND NOT type STREQUAL "INTERFACE_LIBRARY")
    get_target_property(library ${googletest} LOCATION)
    cmake_path(GET library PARENT_PATH folder)
    if(EXISTS "${folder}/../conda-meta" AND EXISTS "${folder}/libstdc++.so.6")
      set(${result} "${folder}/libstdc++.so.6" PARENT_SCOPE)
    endif()
  endif()
endfunction()

function(_peakgate_stand_for name)
  add_library(${name} INTERFACE IMPORTED GLOBAL)
  set_target_properties(${name} PROPERTIES INTERFACE_LINK_LIBRARIES "${ARGN}")
endfunction()

function(_peakgate_choose_googletest)
  if(PEAKGATE_GTEST_TARGET)
    if(NOT TARGET ${PEAKGATE_GTEST_TARGET})
      message(FATAL_ERROR "PEAKGATE_GTEST_TARGET: there is no target \"${PEAKGATE_GTEST_TARGET}\"")
    endif()
    set(googletest ${PEAKGATE_GTEST_TARGET})
  elseif(TARGET gtest)
    set(googletest gtest)
  else()
    set(googletest GTest::gtest)
    if(NOT TARGET GTest::gtest)
      get_property(is_needed GLOBAL PROPERTY PEAKGATE_NEEDS_GOOGLETEST)
      if(is_needed)
        find_package(GTest 1.11 REQUIRED)
      else()
        find_package(GTest 1.11 QUIET)
      endif()
      if(NOT GTest_FOUND)
        # Other kinds of suite do without. What links the client all the same is told this name.
        _peakgate_stand_for(peakgate::googletest)
        _peakgate_stand_for(peakgate::googletest_main)
        _peakgate_stand_for(peakgate::client peakgate::needs_GoogleTest_1.11_or_later)
        return()
      endif()
      # A folder that is already done may link them, having relied on peakgate to find them.
      foreach(name gtest gtest_main gmock gmock_main GTest Main)
        if(TARGET GTest::${name})
          set_target_properties(GTest::${name} PROPERTIES IMPORTED_GLOBAL ON)
        endif()
      endforeach()
    endif()
  endif()
  _peakgate_conda_runtime(${googletest} runtime)
  _peakgate_stand_for(peakgate::googletest ${googletest} ${runtime})

  if(TARGET ${googletest}_main)
    _peakgate_stand_for(peakgate::googletest_main ${googletest}_main)
  else()
    file(CONFIGURE OUTPUT peakgate_googletest_main.cc CONTENT [[
#include <gtest/gtest.h>
int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
]])
    add_library(peakgate_googletest_main STATIC EXCLUDE_FROM_ALL
                "${CMAKE_CURRENT_BINARY_DIR}/peakgate_googletest_main.cc")
    target_link_libraries(peakgate_googletest_main PRIVATE ${googletest})
    set_target_properties(peakgate_googletest_main PROPERTIES CXX_STANDARD 17)
    _peakgate_stand_for(peakgate::googletest_main peakgate_googletest_main)
  endif()

  _peakgate_prebuilt_client_fits(${googletest} fits)
  if(fits)
    _peakgate_stand_for(peakgate::client peakgate::prebuilt_client)
  else()
    _peakgate_stand_for(peakgate::client peakgate_client)
  endif()
endfunction()

# A project may add its GoogleTest after peakgate, so without one the choice waits until the end.
function(_peakgate_choose_googletest_in_time)
  if(NOT PEAKGATE_GTEST_TARGET AND (TARGET gtest OR TARGET GTest::gtest))
    _peakgate_choose_googletest()
    return()
  endif()
  set(folder "${CMAKE_CURRENT_SOURCE_DIR}")
  # As far up as C++ is enabled.
  while(NOT folder STREQUAL CMAKE_SOURCE_DIR)
    get_directory_property(parent DIRECTORY "${folder}" PARENT_DIRECTORY)
    get_directory_property(has_cxx DIRECTORY "${parent}" DEFINITION CMAKE_CXX_COMPILER_LOADED)
    if(NOT has_cxx)
      break()
    endif()
    set(folder "${parent}")
  endwhile()
  cmake_language(DEFER DIRECTORY "${folder}" CALL _peakgate_choose_googletest)
endfunction()

# Makes peakgate::peakgate and peakgate::main, from a source tree or an installed package. The
# target peakgate::cli must exist.
include_guard(GLOBAL)
cmake_policy(VERSION 3.22)
include("${CMAKE_CURRENT_LIST_DIR}/PeakgateGoogleTest.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/PeakgateGpus.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/PeakgateSuites.cmake")

# Lets the target, and those that link it, include "<folder's name>/...". The include path holds a
# link to that folder alone, so an include of a layer that is not linked does not compile.
function(_peakgate_show_folder target folder)
  cmake_path(GET folder FILENAME name)
  set(view "${CMAKE_CURRENT_BINARY_DIR}/${target}-include")
  file(MAKE_DIRECTORY "${view}")
  file(CREATE_LINK "${folder}" "${view}/${name}" SYMBOLIC)
  target_include_directories(${target} BEFORE PUBLIC "${view}")
  set_target_properties(${target} PROPERTIES PEAKGATE_VIEW "${view}")
endfunction()

# peakgate_base, peakgate_protocol and peakgate_client. Like GoogleTest, each is one translation
# unit in every build: file by file, the standard headers alone would take three times as long.
function(_peakgate_add_client_libraries root include_dir)
  find_package(Threads REQUIRED)
  set(below Threads::Threads ${CMAKE_DL_LIBS})
  set(views "")
  foreach(name base protocol client)
    set(target peakgate_${name})
    file(GLOB sources RELATIVE "${root}/${name}" "${root}/${name}/*.cc")
    # Not CONFIGURE_DEPENDS, which would add a step to each of the project's builds.
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${root}/${name}")
    set(unit "#include \"base/own_code_mark.h\"\n")
    foreach(source IN LISTS sources)
      string(APPEND unit "#include \"${name}/${source}\"\n")
    endforeach()
    file(CONFIGURE OUTPUT ${target}.cc CONTENT "${unit}" @ONLY)
    add_library(${target} STATIC EXCLUDE_FROM_ALL "${CMAKE_CURRENT_BINARY_DIR}/${target}.cc")
    _peakgate_show_folder(${target} "${root}/${name}")
    # Ahead of the project's include_directories, which may hold a base/strings.h of their own.
    target_include_directories(${target} BEFORE PUBLIC ${views} "${include_dir}")
    list(APPEND views "$<TARGET_PROPERTY:${target},PEAKGATE_VIEW>")
    target_link_libraries(${target} PUBLIC ${below})
    # The project's flags come first, since they may set the ABI. These keep the harness the same.
    target_compile_options(${target} PRIVATE -O1 -fexceptions -fno-fast-math -fno-lto)
    if(NOT PROJECT_NAME STREQUAL "peakgate" OR NOT PROJECT_IS_TOP_LEVEL)
      target_compile_options(${target} PRIVATE -w)
    endif()
    set_target_properties(${target} PROPERTIES CXX_STANDARD 17 POSITION_INDEPENDENT_CODE ON
      UNITY_BUILD OFF INTERPROCEDURAL_OPTIMIZATION OFF CXX_CLANG_TIDY "" AUTOMOC OFF
      PEAKGATE_INTERNAL ON)
    set(below ${target})
  endforeach()
  target_link_libraries(peakgate_client PUBLIC peakgate::googletest)
endfunction()

# Tells the client where its tool is, also in a program that is run by hand. Whatever links it has
# the tool built.
function(_peakgate_add_tool_path)
  # A generated source would come too late for the suite files of a folder above this one.
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/peakgate_tool_path")
  file(CONFIGURE OUTPUT "${stem}.cc" CONTENT "#include \"peakgate_tool_path.h\"\n")
  file(GENERATE OUTPUT "${stem}-$<CONFIG>/peakgate_tool_path.h" CONTENT
       "// NOLINTNEXTLINE
extern \"C\" const char peakgate_tool_path[] = R\"-($<TARGET_FILE:peakgate::cli>)-\";\n")
  add_library(peakgate_tool_path STATIC EXCLUDE_FROM_ALL "${stem}.cc")
  target_include_directories(peakgate_tool_path PRIVATE "${stem}-$<CONFIG>")
  target_compile_options(peakgate_tool_path PRIVATE -w -fno-lto)
  set_target_properties(peakgate_tool_path PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF
                        INTERPROCEDURAL_OPTIMIZATION OFF CXX_CLANG_TIDY "" PEAKGATE_INTERNAL ON)
  # A baseline's rebuild only serves measurements to the tool that started it.
  if(NOT DEFINED ENV{PEAKGATE_INTERNAL_TOOL})
    add_dependencies(peakgate_tool_path peakgate::cli)
  endif()
endfunction()

function(_peakgate_add_client root include_dir)
  if(NOT TARGET peakgate_client)
    _peakgate_add_client_libraries("${root}" "${include_dir}")
  endif()
  _peakgate_add_tool_path()

  # Imported, so that a project can export a target of its own that links them.
  add_library(peakgate::peakgate INTERFACE IMPORTED GLOBAL)
  set_target_properties(peakgate::peakgate PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${include_dir}"
    INTERFACE_COMPILE_FEATURES cxx_std_17
    INTERFACE_LINK_OPTIONS "LINKER:-u,peakgate_tool_path;LINKER:-u,peakgate_listener"
    INTERFACE_LINK_LIBRARIES
      "$<LINK_ONLY:peakgate_tool_path>;$<LINK_ONLY:peakgate::client>;peakgate::googletest")
  add_library(peakgate::main INTERFACE IMPORTED GLOBAL)
  set_target_properties(peakgate::main PROPERTIES
    INTERFACE_LINK_LIBRARIES "peakgate::peakgate;peakgate::googletest_main")
  # A project with add_subdirectory may link the plain names.
  if(PROJECT_NAME STREQUAL "peakgate")
    add_library(peakgate INTERFACE)
    target_link_libraries(peakgate INTERFACE peakgate::peakgate)
    add_library(peakgate_main INTERFACE)
    target_link_libraries(peakgate_main INTERFACE peakgate::main)
  endif()
  _peakgate_choose_googletest_in_time()
  _peakgate_add_back_ends("${root}/client/back_end/back_end.cc" "${include_dir}")
endfunction()

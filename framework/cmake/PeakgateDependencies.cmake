# What the tool needs. None of it shows in a user's build. All that is missing is named at once.
find_package(Threads REQUIRED)
find_package(Iconv REQUIRED)  # the C library's own, but not in a conda prefix
set(peakgate_missing "")

# Notes the library unless it was `found`, with its package on Debian and on RHEL.
function(_peakgate_need found what debian rhel)
  if(NOT found)
    set(peakgate_missing "${peakgate_missing}\n  ${what}: ${debian} (apt), ${rhel} (dnf)" PARENT_SCOPE)
  endif()
endfunction()

macro(_peakgate_need_package target package version debian rhel)
  if(NOT TARGET ${target})
    find_package(${package} QUIET)
    # Not through find_package, since many take a newer major version for an unfit one.
    if(NOT TARGET ${target})
      _peakgate_need(FALSE "${package} ${version} or later" ${debian} ${rhel})
    elseif(${package}_VERSION AND ${package}_VERSION VERSION_LESS ${version})
      _peakgate_need(FALSE "${package} ${version} or later, not ${${package}_VERSION}" ${debian} ${rhel})
    endif()
  endif()
endmacro()

macro(_peakgate_need_module name module version debian rhel)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(peakgate_${name} QUIET IMPORTED_TARGET GLOBAL ${module})
    if(NOT peakgate_${name}_FOUND)
      _peakgate_need(FALSE "${module} ${version} or later" ${debian} ${rhel})
    elseif(peakgate_${name}_VERSION VERSION_LESS ${version})
      _peakgate_need(FALSE "${module} ${version} or later, not ${peakgate_${name}_VERSION}" ${debian} ${rhel})
      unset(__pkg_config_checked_peakgate_${name} CACHE)  # to look again after an upgrade
    endif()
  endif()
endmacro()

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
  _peakgate_need(FALSE "GCC 12 or later, not ${CMAKE_CXX_COMPILER_VERSION}" g++-12 gcc-toolset-12)
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 14)
  _peakgate_need(FALSE "Clang 14 or later, not ${CMAKE_CXX_COMPILER_VERSION}" clang-14 clang)
endif()

_peakgate_need_package(fmt::fmt fmt 8 libfmt-dev fmt-devel)
_peakgate_need_package(nlohmann_json::nlohmann_json nlohmann_json 3.10 nlohmann-json3-dev json-devel)
_peakgate_need_package(CLI11::CLI11 CLI11 2 libcli11-dev cli11-devel)
if(PEAKGATE_BUILD_SUITES OR PEAKGATE_BUILD_TESTS OR PEAKGATE_INSTALL)
  _peakgate_need_package(GTest::gtest GTest 1.11 libgtest-dev gtest-devel)
endif()

find_package(PkgConfig QUIET)
_peakgate_need("${PKG_CONFIG_FOUND}" "pkg-config" pkg-config pkgconf-pkg-config)
_peakgate_need_module(git2 libgit2 1.1 libgit2-dev libgit2-devel)
_peakgate_need_module(hwloc hwloc 2 libhwloc-dev hwloc-devel)
_peakgate_need_module(hwy libhwy 1 libhwy-dev highway-devel)
_peakgate_need_module(dw libdw 0.176 libdw-dev elfutils-devel)
_peakgate_need_module(lz4 liblz4 1.9 liblz4-dev lz4-devel)
_peakgate_need_module(zstd libzstd 1.4 libzstd-dev libzstd-devel)
_peakgate_need_module(zlib zlib 1.2 zlib1g-dev zlib-devel)
_peakgate_need_module(expat expat 2.2 libexpat1-dev expat-devel)
_peakgate_need_module(pcre2 libpcre2-8 10.32 libpcre2-dev pcre2-devel)

find_path(PEAKGATE_BOOST_INCLUDE_DIR boost/math/distributions/students_t.hpp)
_peakgate_need("${PEAKGATE_BOOST_INCLUDE_DIR}" "Boost's headers" libboost-dev boost-devel)
find_path(PEAKGATE_XXHASH_INCLUDE_DIR xxhash.h)
_peakgate_need("${PEAKGATE_XXHASH_INCLUDE_DIR}" "xxHash" libxxhash-dev xxhash-devel)

# Zydis has no pkg-config file.
find_path(PEAKGATE_ZYDIS_INCLUDE_DIR Zydis/Zydis.h)
find_library(PEAKGATE_ZYDIS_LIBRARY Zydis)
if(NOT PEAKGATE_ZYDIS_INCLUDE_DIR OR NOT PEAKGATE_ZYDIS_LIBRARY)
  _peakgate_need(FALSE "Zydis 4" libzydis-dev zydis-devel)
else()
  file(STRINGS "${PEAKGATE_ZYDIS_INCLUDE_DIR}/Zydis/Zydis.h" zydis_before_4
       REGEX "define ZYDIS_VERSION .*0x000[0-3]")
  if(zydis_before_4)
    _peakgate_need(FALSE "Zydis 4, not an earlier one" libzydis-dev zydis-devel)
  endif()
endif()

if(peakgate_missing)
  message(FATAL_ERROR "The peakgate tool cannot be built without:${peakgate_missing}\n"
          "Where your system's packages are too old, use the portable archive, which needs none of "
          "these; see docs/install.md.")
endif()
if(NOT TARGET peakgate_zydis)
  add_library(peakgate_zydis UNKNOWN IMPORTED GLOBAL)
  set_target_properties(peakgate_zydis PROPERTIES IMPORTED_LOCATION "${PEAKGATE_ZYDIS_LIBRARY}")
endif()

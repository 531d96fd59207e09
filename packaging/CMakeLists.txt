# `cpack --config build/CPackConfig.cmake` makes the packages. docs/install.md describes them.
include(GNUInstallDirs)
install(FILES ../CHANGELOG.md ../README.md TYPE DOC)
install(DIRECTORY ../docs TYPE DOC)
# Not beside the docs, which small container images leave out.
install(DIRECTORY ../ci DESTINATION "${CMAKE_INSTALL_DATADIR}/peakgate" USE_SOURCE_PERMISSIONS)

set(CPACK_PACKAGE_CONTACT "peakgate maintainers <peakgate@example.invalid>" CACHE STRING
    "The maintainer that the .deb names")
set(CPACK_PACKAGE_VENDOR peakgate)
string(CONCAT CPACK_PACKAGE_DESCRIPTION
  "Assertions that fail a build when code got slower, or falls short of what the\n"
  "hardware can do. This package holds the peakgate tool, the headers, the\n"
  "client library with its sources, and the CMake package.")
set(CPACK_PACKAGE_FILE_NAME "peakgate-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "^${PROJECT_SOURCE_DIR}/build/" "^${PROJECT_BINARY_DIR}/")

set(CPACK_GENERATOR TGZ)
find_program(PEAKGATE_DPKG_SHLIBDEPS dpkg-shlibdeps)
if(PEAKGATE_DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# The tool's own shared libraries are found in the binary. The rest is what a user's project needs
# to build a suite and to rebuild a baseline.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
string(JOIN ", " CPACK_DEBIAN_PACKAGE_DEPENDS
  "cmake (>= 3.22)" "g++ | c++-compiler" git make libgtest-dev)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libbenchmark-dev, ninja-build, slurm-client, valgrind")

if(PEAKGATE_PORTABLE_FROM)
  include(portable.cmake)
endif()

include(CPack)

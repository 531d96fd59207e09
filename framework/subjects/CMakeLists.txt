peakgate_add_layer(subjects OPTIMIZE 1
  LIBRARIES peakgate_diagnosis peakgate_sides PkgConfig::peakgate_expat PkgConfig::peakgate_pcre2)

# The tool carries its Python client in itself.
file(GLOB sources CONFIGURE_DEPENDS python/peakgate_python/*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
set(files "")
foreach(source IN LISTS sources)
  file(READ "${source}" content)
  cmake_path(GET source FILENAME name)
  string(APPEND files "{\"${name}\", R\"python(${content})python\"},\n")
endforeach()
configure_file(python/client_files.h.in generated/python_client_files.h @ONLY)
target_include_directories(peakgate_subjects PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/generated")

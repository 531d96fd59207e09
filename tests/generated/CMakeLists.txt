# The cases are built without a sanitizer, so they could not link such a client.
string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
if(NOT TARGET end_to_end_consumer OR
   "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}}" MATCHES "-fsanitize")
  return()
endif()
get_directory_property(prefix DIRECTORY ../end_to_end DEFINITION prefix)

# Any 12 seeds in a row hold every kind and runner. Other tests run beside these, hence the
# tolerance.
add_test(NAME generated.sample COMMAND "${PROJECT_SOURCE_DIR}/scripts/generated-cases"
         --prefix "${prefix}" --seed 0 --cases 12 --jobs 1 --tolerance 50% --verbose)
add_test(NAME generated.commits COMMAND "${PROJECT_SOURCE_DIR}/scripts/generated-cases"
         --family commits --prefix "${prefix}" --cases 12 --jobs 1 --tolerance 20% --verbose)
set_tests_properties(generated.sample generated.commits PROPERTIES LABELS test TIMEOUT 900 COST 100
                     FIXTURES_REQUIRED installed ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER}")

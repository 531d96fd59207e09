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
set(tests generated.sample generated.commits)

# Crossings that the sample lacks, and that each need a rule of their own.
foreach(crossing
        "history=amend besides=argument runner=rebuild change=same"
        "history=amend besides=test-name runner=rebuild change=same"
        "history=amend besides=test-size runner=snapshot change=slower"
        "history=main besides=api-name runner=shallow-clone change=same"
        "history=pull-request besides=dependency runner=snapshot change=slower")
  string(REGEX REPLACE " ?[a-z]+=" "." name "generated ${crossing}")
  string(REPLACE " " ";--only;" only "${crossing}")
  add_test(NAME ${name} COMMAND "${PROJECT_SOURCE_DIR}/scripts/generated-cases" --family commits
           --prefix "${prefix}" --cases 1 --only ${only} --tolerance 20% --verbose)
  list(APPEND tests ${name})
endforeach()
set_tests_properties(${tests} PROPERTIES LABELS test TIMEOUT 900 COST 100
                     FIXTURES_REQUIRED installed ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER}")

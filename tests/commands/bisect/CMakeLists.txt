configure_file(packages.h.in packages.h @ONLY)
target_include_directories(commands_test PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_sources(commands_test PRIVATE bisect_test.cc culprit_test.cc help_test.cc package_test.cc
               search_test.cc)
peakgate_add_commands_part(bisect "Bisect*")
peakgate_add_commands_part(help "Help.*")
peakgate_add_commands_part(packages "Packages.*")

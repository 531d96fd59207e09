peakgate_add_test(sides
  SOURCES changes_test.cc inventory_test.cc link_command_test.cc lock_files_test.cc old_output.cc
          old_program_test.cc rebuild_options_test.cc rebuild_test.cc snapshot_test.cc tiny_project.cc
  LIBRARIES peakgate_sides)

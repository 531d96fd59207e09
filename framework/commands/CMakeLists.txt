# The commands are a library, for their tests.
peakgate_add_layer(commands EXCEPT main OPTIMIZE 0 LIBRARIES peakgate_runner)
target_compile_definitions(peakgate_commands PUBLIC PEAKGATE_VERSION="${PROJECT_VERSION}")

add_library(peakgate_command_line STATIC
  main/command_line.cc main/machine_commands.cc main/main.cc main/project_commands.cc)
target_link_libraries(peakgate_command_line PRIVATE peakgate_commands CLI11::CLI11)
set_target_properties(peakgate_command_line PROPERTIES PEAKGATE_INTERNAL ON)
peakgate_shape_tool_target(peakgate_command_line 0)

# The linker keeps the first copy of each template that it meets. So the optimised layers come
# first, or they would call the others' slow copies.
add_executable(peakgate_cli)
foreach(layer base protocol core machine elf observe store sides subjects diagnosis)
  target_sources(peakgate_cli PRIVATE $<TARGET_OBJECTS:peakgate_${layer}>)
endforeach()
target_link_libraries(peakgate_cli PRIVATE peakgate_command_line)
set_target_properties(peakgate_cli PROPERTIES
  OUTPUT_NAME peakgate RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_dependencies(peakgate_cli peakgate_preload)

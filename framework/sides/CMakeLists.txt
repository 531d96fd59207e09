peakgate_add_layer(sides OPTIMIZE 1 LIBRARIES peakgate_observe peakgate_store)
target_compile_definitions(peakgate_sides PRIVATE PEAKGATE_VERSION="${PROJECT_VERSION}")

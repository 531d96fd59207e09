peakgate_add_layer(subjects OPTIMIZE 1 LIBRARIES peakgate_sides)

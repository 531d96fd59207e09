peakgate_add_layer(gate OPTIMIZE 0 LIBRARIES peakgate_subjects)

peakgate_add_layer(causes OPTIMIZE 0 LIBRARIES peakgate_gate)

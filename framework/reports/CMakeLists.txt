peakgate_add_layer(reports OPTIMIZE 0 LIBRARIES peakgate_causes)

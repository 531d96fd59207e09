peakgate_add_layer(runner OPTIMIZE 0 LIBRARIES peakgate_reports)

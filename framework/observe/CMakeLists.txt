peakgate_add_layer(observe OPTIMIZE 1 LIBRARIES peakgate_elf)

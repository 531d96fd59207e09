peakgate_add_layer(elf OPTIMIZE 1 LIBRARIES peakgate_machine PkgConfig::peakgate_dw)

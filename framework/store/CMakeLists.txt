peakgate_add_layer(store OPTIMIZE 1 LIBRARIES peakgate_elf PkgConfig::peakgate_git2)

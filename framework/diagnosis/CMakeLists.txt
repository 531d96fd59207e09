peakgate_add_layer(diagnosis OPTIMIZE 1
  LIBRARIES peakgate_store peakgate_observe peakgate_zydis
            PkgConfig::peakgate_dw PkgConfig::peakgate_lz4 PkgConfig::peakgate_zlib PkgConfig::peakgate_zstd)
target_include_directories(peakgate_diagnosis SYSTEM PRIVATE "${PEAKGATE_ZYDIS_INCLUDE_DIR}")

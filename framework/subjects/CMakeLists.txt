peakgate_add_layer(subjects OPTIMIZE 1
  LIBRARIES peakgate_diagnosis peakgate_sides PkgConfig::peakgate_expat PkgConfig::peakgate_pcre2)

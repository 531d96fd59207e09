peakgate_add_layer(settings
  SOURCES settings.cc settings_file.cc spelling.cc suite.cc values.cc waivers.cc
  LIBRARIES peakgate_system)

# It links no vendor's runtime. The back ends are made by cmake/PeakgateGpus.cmake.
peakgate_add_layer(devices
  SOURCES amdgpu.cc datasheet.cc device.cc device_list.cc gpu_facts.cc gpu_fingerprint.cc
          gpu_peaks.cc host_load.cc load_watch.cc nvml.cc pci.cc recording.cc survey.cc
          visibility.cc
  LIBRARIES peakgate_hardware peakgate_settings peakgate_statistics peakgate_system)

peakgate_add_layer(diagnosis
  SOURCES bearing.cc doctor_file.cc examination.cc finding.cc full_environment.cc host.cc
          program.cc recorded_platforms.cc platform.cc
          binaries/blas_kernel.cc binaries/code_shape.cc binaries/code_survey.cc
          binaries/contents.cc binaries/elf_file.cc binaries/functions.cc binaries/gpu_code.cc
          binaries/instructions.cc binaries/loader.cc
          rules/blas.cc rules/compiled_code.cc rules/contention.cc rules/diagnose.cc
          rules/gpu_access.cc rules/gpu_architecture.cc rules/gpu_health.cc rules/gpu_targets.cc
          rules/modules.cc rules/threads.cc
  LIBRARIES peakgate_baselines peakgate_devices peakgate_hardware peakgate_measurement
            peakgate_settings peakgate_zydis
            PkgConfig::peakgate_dw PkgConfig::peakgate_zlib PkgConfig::peakgate_zstd)
find_path(PEAKGATE_ZYDIS_INCLUDE_DIR Zydis/Zydis.h REQUIRED)
target_include_directories(peakgate_diagnosis SYSTEM PRIVATE "${PEAKGATE_ZYDIS_INCLUDE_DIR}")
# Its time goes to the decoder and the kernel, and more optimisation only makes it slow to compile.
target_compile_options(peakgate_diagnosis PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)

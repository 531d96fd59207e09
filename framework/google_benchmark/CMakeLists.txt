target_sources(peakgate_cli_commands PRIVATE
  against_baseline.cc benchmark_file.cc causes.cc compare.cc execution.cc export.cc gate.cc
  import.cc loose_json.cc pairing.cc peak_checks.cc peaks.cc program.cc verdicts.cc)

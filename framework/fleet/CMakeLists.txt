target_sources(peakgate_cli_commands PRIVATE
  dispatch.cc fleet.cc folder.cc node.cc payload.cc peers.cc slurm.cc submission.cc survey.cc
  survey_report.cc)

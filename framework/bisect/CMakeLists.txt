target_sources(peakgate_cli_commands PRIVATE bisect_command.cc commit_replay.cc conclusion.cc
               culprit.cc gate_run.cc search.cc)

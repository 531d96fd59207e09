peakgate_add_layer(baselines
  SOURCES catalog.cc choice.cc environment.cc export.cc git_command.cc git_program_repository.cc
          history.cc index_file.cc libgit2_repository.cc lookup.cc record.cc repository.cc store.cc
          trees.cc
  LIBRARIES peakgate_system PkgConfig::peakgate_git2)

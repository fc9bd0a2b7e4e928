- id: gemmamem
  name: gemmamem
  description: Rebuild the snapshots, and stop credentials in memory files
  entry: gemmamem hook pre-commit-framework
  language: python
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: dibs
  name: dibs
  description: Refuse a commit that touches another agent's claim.
  # Runs the dibs on the PATH, which is the one that the agents use. Only its refusal, exit 2, stops the commit.
  entry: sh -c 'dibs hook pre-commit || [ $? -ne 2 ]'
  language: system
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: "3.2.0"

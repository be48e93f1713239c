"""Files that a tool makes from other files: lockfiles, and the output of generators."""

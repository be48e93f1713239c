"""What a git command would do to working files, the index and refs."""

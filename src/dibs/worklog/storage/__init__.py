"""Where the work log lives: each file's revisions, the kept contents, and their limits."""

"""Who wrote each line of each working file, and the versions that are kept of it."""

"""Who wrote each line of a file, worked out from the file's revisions."""

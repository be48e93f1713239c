"""Finding that a file has changed, deciding who changed it, and adding that to the file's log."""

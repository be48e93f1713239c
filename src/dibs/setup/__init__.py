"""Setting a repository up as a whole, undoing that, and saying whether it works."""

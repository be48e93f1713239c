"""Which processes a command would end, as far as its words tell. Nothing here looks at a process."""

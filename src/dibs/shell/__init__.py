"""Reading a shell command without running it. ``command.parse`` is the way in."""

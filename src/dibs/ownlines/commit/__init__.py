"""``dibs commit``: a git commit of one actor's own lines."""

"""Own lines: each actor in a shared checkout shows, commits, tests and undoes just its own work."""

"""Reading a Bash command without running it."""

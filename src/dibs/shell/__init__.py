"""What a shell command will do. Nothing here takes a decision or starts a process."""

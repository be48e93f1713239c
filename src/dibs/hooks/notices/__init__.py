"""What a hook tells an agent without refusing anything."""

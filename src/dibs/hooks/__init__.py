"""What dibs does when a host reports an event."""

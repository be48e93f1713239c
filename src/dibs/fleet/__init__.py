"""What concerns several features at once: the status, hints, and releasing by force."""

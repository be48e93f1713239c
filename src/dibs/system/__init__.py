"""What differs between operating systems. Each difference sits in one module."""

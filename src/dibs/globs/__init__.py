"""Glob patterns: what one matches, and whether two can match the same path."""

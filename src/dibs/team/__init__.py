"""Sharing claims between machines through a database."""

"""The steps that a hook event goes through, starting at ``gate``."""

"""The commits and branches that agents share: who made what, what a command would drop, and what is merged."""

"""``dibs sync``: what ``git pull`` does, in a checkout that holds several agents' uncommitted work."""

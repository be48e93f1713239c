"""The branches that are applied in a checkout, and who works for which.

The files hold HEAD, every applied branch, and everyone's own lines. HEAD with the applied branches is the *applied
version* of a file, and own lines are whatever differs from that.
"""

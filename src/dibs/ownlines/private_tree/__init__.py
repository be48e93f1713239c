"""Folders outside the checkout that hold a commit plus one actor's lines, for ``dibs try`` and for git's hooks."""

"""Ignored files. Git has no copy of them, so dibs keeps one, and knows who made each."""

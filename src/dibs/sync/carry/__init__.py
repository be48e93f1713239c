"""Carrying what is uncommitted from one base commit to another. ``plan.plan`` works it out, and changes nothing."""

"""Run many coding agents on one git repository with nobody's work lost."""

__version__ = "0.2.0"

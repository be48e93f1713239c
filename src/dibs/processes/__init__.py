"""Agents' processes and ports. This package only looks: it never signals a process or connects to a port."""

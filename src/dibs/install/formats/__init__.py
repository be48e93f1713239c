"""Editing the file formats in which hosts keep their settings, and leaving the rest of each file as it is."""

"""The one doorway to git. Nothing here changes a ref, the index or a working file."""

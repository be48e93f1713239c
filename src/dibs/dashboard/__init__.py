"""``dibs watch``. Threads in ``feeds`` look, ``rows`` words what they find, and the rest is Textual."""

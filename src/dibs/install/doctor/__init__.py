"""``dibs doctor``: whether the installed hooks protect this checkout right now."""

"""The spawned hook runs under ``python -I -S``, which saves the time that finding libraries takes."""

import sys
from functools import cache


@cache
def load_site_packages() -> None:
    """Call before importing a third-party library anywhere that a hook can reach."""
    if sys.flags.no_site:
        import site

        site.main()

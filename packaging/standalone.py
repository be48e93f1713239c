"""The standalone build's entry point. Git and the commands of ``dibs run`` get the user's environment."""

import os
import sys

from dibs.__main__ import main


def forget_the_bundle() -> None:
    """PyInstaller points the loader at our libraries, which other programs must not pick up."""
    for name in [name for name in os.environ if name.startswith("_PYI_")]:
        del os.environ[name]
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.kernel32.SetDllDirectoryW(None)
    elif sys.platform == "linux":
        os.environ.pop("LD_LIBRARY_PATH", None)
        if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
            os.environ["LD_LIBRARY_PATH"] = original


if __name__ == "__main__":
    forget_the_bundle()
    sys.exit(main())

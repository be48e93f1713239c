"""The programs that ``tests/tools/conda.sh`` installs from conda-forge."""

import os
from pathlib import Path

from tests.support.suites import require

ENVIRONMENTS = Path(__file__).resolve().parents[1] / "tools/.conda"


def conda_tool(name: str, environment: str = "recent") -> Path:
    """The executable of a tool. Skips the test where it is not installed."""
    path = ENVIRONMENTS / environment / "bin" / name
    return require(path.exists() and path, f"{name}, from tests/tools/conda.sh")


def use_git(env: dict[str, str], environment: str) -> None:
    """Put that environment's git, and git-lfs, first on a sealed PATH."""
    for name, path in (("git", conda_tool("git", environment)), ("git-lfs", conda_tool("git-lfs"))):
        link = Path(env["PATH"].split(os.pathsep)[0], name)
        link.unlink(missing_ok=True)
        link.symlink_to(path)

"""The programs that ``tests/tools/conda.sh`` installs from conda-forge."""

from pathlib import Path

import pytest

ENVIRONMENTS = Path(__file__).resolve().parents[1] / "tools/.conda"


def conda_tool(name: str, environment: str = "recent") -> Path:
    """The executable of a tool. Skips the test where it is not installed."""
    path = ENVIRONMENTS / environment / "bin" / name
    if not path.exists():
        pytest.skip(f"{name} is not installed: run tests/tools/conda.sh")
    return path

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def test_a_short_soak_finds_nothing():
    if (
        not shutil.which("unshare")
        or subprocess.run(["unshare", "--map-root-user", "--mount", "true"]).returncode
    ):
        pytest.skip("filling a disk needs Linux with user namespaces")
    command = [
        sys.executable,
        "-m",
        "tests.soak",
        "--agents=12",
        "--operations=4000",
        "--calm=100",
        "--minutes=5",
    ]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    for kind in ("granted", "denied", "edited", "blocked", "noted", "killed", "damaged", "jumped", "filled"):
        assert re.search(rf"\d+ {kind}", done.stdout), f"nothing was {kind}"

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.soak.__main__ import PRIVATE_MOUNTS

pytestmark = pytest.mark.full

ROOT = Path(__file__).parents[2]
BROKEN_SOAK = """
import sys
from dibs import health
from dibs.agents import calls
from dibs.claims import leases
from dibs.events import Verdict
from dibs.inbox import notes
from dibs.server import answering
from dibs.system import files
from tests.soak.__main__ import main
{}
sys.exit(main())
"""


@pytest.fixture(autouse=True)
def own_disk():
    if not shutil.which("unshare") or subprocess.run([*PRIVATE_MOUNTS, "true"]).returncode:
        pytest.skip("filling a disk needs Linux with user namespaces")


def soak(*command):
    done = subprocess.run([*command, "--minutes=15"], cwd=ROOT, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


@pytest.mark.parametrize("servers", [0, 2])
def test_a_short_soak_finds_nothing(servers):
    size = ("--agents=12", f"--servers={servers}", "--operations=2100", "--calm=100")
    code, said = soak(sys.executable, "-m", "tests.soak", *size)
    assert code == 0, said
    assert ("crashed" in said) == ("\n0 hooks were answered" not in said) == bool(servers)
    done = ("granted", "denied", "edited", "attributed", "blocked", "noted", "saved", "scripted")
    for kind in (*done, "killed", "damaged", "jumped", "filled"):
        assert re.search(rf"\d+ {kind}", said), f"nothing was {kind}"


@pytest.mark.parametrize(
    ("fault", "verdict"),
    [
        ("leases.overlaps = lambda *_: []", "was granted while process"),
        ("leases.save = lambda *_: None", "the acknowledged claim"),
        ("notes.send = lambda *_: notes.Note('unsent')", "the acknowledged note"),
        ("answering.verdict_once = lambda *_: Verdict('no')", "was blocked"),
        ("calls.load = lambda *_: None", "wrong authors"),
        (
            "health.note_firing = lambda state, _: files.append_lines(f'{state}/log', ['x' * 40_000])",
            "grew to",
        ),
    ],
    ids=["overlap", "lost claim", "lost note", "false block", "wrong author", "growth"],
)
def test_the_soak_notices_a_broken_dibs(fault, verdict):
    program = BROKEN_SOAK.format(fault)
    operations = 1500 if "note" in verdict else 600  # only one in seventy-five is a note
    code, said = soak(
        *PRIVATE_MOUNTS, sys.executable, "-c", program, "--inside", "--agents=6", f"--operations={operations}"
    )
    assert code == 1
    assert verdict in said

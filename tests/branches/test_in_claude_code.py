"""Two sessions of real Claude Code in one checkout."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.branches import subjects, teammate
from tests.support.hosts.claude import Claude
from tests.support.world import TOKEN

pytestmark = pytest.mark.full


def test_a_switch_an_amend_and_a_sync_beside_a_neighbour(world, origin):
    claude = Claude(world)
    world.ok("git branch hotfix && dibs hook install claude")
    teammate(world, f"sed -i s/one/MATE/ {TOKEN}")
    meet = threading.Barrier(2, timeout=120).wait
    neighbour = [
        claude.write("tax.py"),
        claude.shell("git add tax.py && git commit -qm 'sales tax'"),
        claude.read(TOKEN),
        claude.edit(TOKEN, "three", "uncommitted"),
        meet,
        meet,
        claude.shell("ls"),
    ]
    switch, amend, sync = map(claude.shell, ("git switch hotfix", "git commit --amend -m mine", "dibs sync"))
    with ThreadPoolExecutor() as pool:
        theirs, ours = pool.map(claude.run, [neighbour, [meet, switch, amend, sync, meet]])
    assert "dibs switch hotfix" in ours.text(switch)
    assert "sales tax" in ours.text(amend)
    assert "Merged origin/main" in ours.text(sync)
    assert theirs.saw(f"brought in origin/main, which changed {TOKEN}")
    assert {"sales tax", "mate"} <= {*subjects(world, "main")}
    assert world.text(TOKEN) == "MATE\ntwo\nuncommitted\n"

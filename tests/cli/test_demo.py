import subprocess

import pytest

from dibs.cli.demo import _FILE


def test_without_dibs_an_edit_is_lost_however_late_the_other_player_runs(world):
    def player(change):
        command = ["dibs", "demo", "--play", change, "--unprotected"]
        return subprocess.Popen(command, cwd=world.repo, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    world.put(_FILE, "tea cake\n")
    with player("alice|cake|cake soup") as early, player("bob|tea|juice tea") as late:
        assert early.stdout.readline() == late.stdout.readline() == b"ready\n"
        early.communicate()
        assert world.text(_FILE) == "tea cake soup\n"
        late.communicate()
    assert world.text(_FILE) == "juice tea cake\n"


@pytest.mark.full
def test_the_demo_takes_two_agents_to_the_merge_and_only_without_dibs_is_an_edit_lost(world):
    (scratch := world.root / "scratch").mkdir()
    demo = world.start("dibs demo", world.root, DIBS_AGENT="someone", TMPDIR=str(scratch))
    said = demo.communicate(timeout=600)[0]  # it starts dibs some thirty times
    assert demo.returncode == 0, said
    without, edited, tried, pushed, fixed, rebased, merged = said.split("\n\n")[1:8]
    assert "edit is lost" in without
    assert "Both edits are there" in edited
    for step in (tried, pushed):
        alices, bobs = step.split("bob>")
        assert 'MENU = ["tea", "cake", "soup"]' in alices
        assert 'MENU = ["juice", "tea", "cake"]' in bobs
    assert 'origin/soup has: MENU = ["tea", "cake", "miso soup"]' in fixed
    assert "soup has been merged" in rebased
    assert 'main has: MENU = ["juice", "tea", "cake", "miso soup"]' in merged
    assert not list(scratch.iterdir())

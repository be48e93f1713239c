import pytest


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

def test_the_demo_loses_an_edit_without_dibs_and_none_with_it(world):
    without, locked, claimed = world.ok("dibs demo", world.root, DIBS_AGENT="someone").split("\n\n")[1:4]
    assert "edit is lost" in without
    assert '"dark"' in locked
    assert "retries = 5" in locked
    assert "claimed by alice" in claimed

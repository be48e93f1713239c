def test_in_the_demo_each_agent_gets_its_commit_and_only_without_dibs_is_an_edit_lost(world):
    said = world.ok("dibs demo", world.root, DIBS_AGENT="someone")
    locked, committed, without, claimed = said.split("\n\n")[1:5]
    assert "Both edits are there" in locked
    alices, bobs = committed.split("bob:")
    assert ['+theme = "dark"' in each for each in (alices, bobs)] == [True, False]
    assert ["+retries = 5" in each for each in (alices, bobs)] == [False, True]
    assert "edit is lost" in without
    assert "claimed by alice" in claimed

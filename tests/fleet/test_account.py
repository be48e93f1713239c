"""``dibs log --since``."""

import re
import time

from dibs import Dibs
from dibs.times import format_time
from tests.support.world import TEXT, TOKEN


def test_it_tells_what_each_agent_did(world, agent):
    ann, bob = agent("ann", prompt="Rework the login"), agent("bob", prompt="Tidy up")
    ann.edit("README.md")
    time.sleep(1.1)  # git keeps whole seconds
    since = format_time(int(time.time()))
    ann.shell("dibs claim src/auth --reason login && dibs note soon && dibs note soon")
    for number in range(12):  # more than a file's log keeps
        ann.write(TOKEN, f"{TEXT}draft {number}\n")
    bob.edit(TOKEN)
    bob.shell("rm docs/guide.md")
    world.put("notes.txt", "by\nhand\n")
    ann.shell("dibs commit -m 'Fix the login' src")
    time.sleep(1.1)
    world.ok("git add notes.txt && git commit -qm Notes")
    shown = world.ok(f"dibs log --since {since}")
    plain = re.sub(r"(?m)^  (\w{3} \d\d )?\d\d:\d\d  | \(claude-\S+\)|\b[0-9a-f]{10} ", "", shown)
    headline, *paragraphs = (each.splitlines() for each in plain.split("\n\n"))
    assert headline[0].endswith(": 2 agents, 14 edits in 3 files, 2 commits.")
    hers, his, persons = paragraphs
    assert [row.split()[0] for row in hers] == ["ann:", "claim", "note", "edit", "commit"]
    assert (hers[0], hers[2].endswith("(2 times)")) == ('ann: "Rework the login"', True)
    assert hers[3:] == [
        f"edit      {TOKEN}  +1 -0 in 12 edits",
        f'commit    "Fix the login" on main  {TOKEN}',
    ]
    assert (his[1].split()[0], his[2:]) == ("block", ["edit      docs/guide.md  +0 -3 in 1 edit"])
    assert persons == ["By no agent", "edit      notes.txt  +2 -0 in 1 edit", 'commit    "Notes"  notes.txt']


def test_edits_are_filtered_like_events_and_what_git_brings_is_none(world, agent):
    other = world.worktree()
    ann, bob = agent("ann"), agent("bob", other)
    ann.edit(TOKEN)
    bob.edit(TOKEN, "one", "1\n1")
    bob.write("logo.bin", "\0")
    ann.shell("git stash -q")

    def edits(events):
        found = ((each["agent"], each["details"]) for each in events if each["event"] == "edit")
        return [(name, *each["paths"], each["added"], each["deleted"]) for name, each in found]

    every = [("ann", TOKEN, 1, 1), ("bob", TOKEN, 2, 1), ("bob", "logo.bin", 0, 0)]
    assert edits(Dibs(world.repo).log(since="1h")) == every
    assert edits(world.json("dibs log --since 1h --json --by bob --path src")) == [every[1]]
    assert edits(world.json("dibs log --json")) == []
    assert f"in 1 edit, in {other}" in world.ok("dibs log --since 99999d")


def test_a_quiet_time_an_unborn_branch_and_a_bad_time(world):
    world.ok("git init -q ../new")
    assert world.ok("dibs log --since 1h", world.root / "new").endswith(": nothing.\n")
    assert "is not a time" in world.exits(1, "dibs log --since teatime")

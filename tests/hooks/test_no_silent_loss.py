"""However a change arrives and however it is removed, that is refused or someone is told, and it can be had back."""

import itertools
import random
import re

import pytest

from tests.support.suites import full
from tests.support.world import opaque

FILE = "pkg/menu.txt"
CHANGE = "walrus = tusks(2)"


class Story:
    """A remover has read a committed file, and a change is about to arrive in it."""

    def __init__(self, world, seed):
        pick = random.Random(seed)
        lines = [pick.choice([f"dish {number}\n", f"dish {number}\n", "}\n", "\n"]) for number in range(12)]
        lines.insert(pick.randrange(13), "anchor\n")
        self.world, self.old = world, "".join(lines)
        self.new = self.old.replace("anchor\n", f"anchor\n{CHANGE}\n")
        self.stale = self.old + "more\n"
        for name, text in ((FILE, self.old), ("../new.txt", self.new), ("../stale.txt", self.stale)):
            world.put(name, text)
        world.ok("git add -A && git commit -qm menu")
        self.remover, self.author = world.agent(), world.agent()
        self.remover.read(FILE)

    def by_a_subagent(self):
        child = self.author.subagent()
        child.write(FILE, self.new)
        child.end()

    def by_the_person(self):
        self.world.put(FILE, self.new)
        self.author = None

    def by_the_person_overnight(self):
        self.by_the_person()
        self.remover = self.world.agent()

    def by_git(self):
        there = self.world.worktree()
        (there / FILE).write_text(self.new)
        self.world.ok("git commit -qam change", there)
        self.author.shell(f"git merge -q $(git -C {there} rev-parse HEAD)")
        self.author = None


ARRIVALS = {
    "edit": lambda story: story.author.edit(FILE, "anchor", f"anchor\n{CHANGE}"),
    "sed": lambda story: story.author.bash(f"sed -i 's/anchor/&\\n{CHANGE}/' {FILE}"),
    "script": lambda story: story.author.bash(opaque(f"cp ../new.txt {FILE}")),
    "subagent": Story.by_a_subagent,
    "person": Story.by_the_person,
    "overnight": Story.by_the_person_overnight,
    "git": Story.by_git,
}
REMOVALS = {
    "write": lambda story: story.remover.write(FILE, story.stale),
    "here-document": lambda story: story.remover.bash(f"cat > {FILE} <<'X'\n{story.stale}X"),
    "cp": lambda story: story.remover.bash(f"cp ../stale.txt {FILE}"),
    "mv": lambda story: story.remover.bash(f"mv README.md {FILE}"),
    "rm": lambda story: story.remover.bash("rm -r pkg"),
    "script": lambda story: story.remover.bash(opaque(f"cp ../stale.txt {FILE}")),
    "restore": lambda story: story.remover.bash(f"git restore {FILE}"),
    "hidden reset": lambda story: story.remover.bash(opaque("git reset -q --hard")),
    "edit": lambda story: story.remover.edit(FILE, f"{CHANGE}\n", ""),
}


def is_a_loss(arrival, removal):
    """Git keeps what is committed, and an edit that names a text is reported only to an agent that surely wrote it."""
    if removal == "edit":
        return arrival in ("edit", "sed", "subagent")
    return arrival != "git" or removal not in ("restore", "hidden reset")


PAIRS = [pair for pair in itertools.product(ARRIVALS, REMOVALS) if is_a_loss(*pair)]
QUICK = random.Random(23).sample(PAIRS, 8)


@pytest.mark.parametrize("pair", [pair if pair in QUICK else full(pair) for pair in PAIRS], ids=" then ".join)
def test_no_loss_passes_in_silence(world, pair):
    story, (arrival, removal) = Story(world, " ".join(pair)), pair
    ARRIVALS[arrival](story)
    assert world.text(FILE) == story.new
    heard = REMOVALS[removal](story)
    if heard.blocked:
        assert world.text(FILE) == story.new
        if (heard := REMOVALS[removal](story)).blocked:
            return
    assert not (world.repo / FILE).exists() or CHANGE not in world.text(FILE)
    told = heard.text + (story.author.event("Stop").text if story.author else "")
    if arrival == "git":  # it has no author here
        assert "block" in world.events() or FILE in told
        assert CHANGE in world.ok(f"git show HEAD:{FILE}")
    else:
        versions = re.findall(r"`dibs (?:restore|history show) (\w+)`", told)
        assert any(CHANGE in world.ok(f"dibs history show {each}") for each in versions), told

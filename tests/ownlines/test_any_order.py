"""Random edits of repeated lines by three agents, against a ledger that knows who wrote each line."""

import itertools
import random
from dataclasses import dataclass

import pytest

from tests.ownlines.menu import committed, dibs, status

COMMON = ["}\n", "\n", "return nil\n", "unlock()\n"]
FILES = [f"file{number}.txt" for number in range(6)]


@dataclass
class Line:
    text: str
    added_by: int | None = None
    deleted_by: int | None = None


def text_with(ledger, agents):
    return "".join(
        line.text for line in ledger if line.added_by in (None, *agents) and line.deleted_by not in agents
    )


def edit_at_random(chance, fresh, agents, path, ledger):
    """Replace, delete or insert lines of HEAD's or the agent's own. New lines repeat others, but for one."""
    who = chance.randrange(3)
    present = [line for line in ledger if line.deleted_by is None]
    start = chance.randrange(len(present))
    gone = list(itertools.takewhile(lambda line: line.added_by in (None, who), present[start:]))[
        : chance.randrange(3)
    ]
    new = [f"line {next(fresh)}\n", *chance.choices(COMMON, k=chance.randrange(3))] * (
        not gone or chance.random() < 0.7
    )
    chance.shuffle(new)
    above, below = (
        "".join(line.text for line in side) for side in (present[:start], present[start + len(gone) :])
    )
    at = next(index for index, line in enumerate(ledger) if line is present[start])
    ledger[at:at] = [Line(text, who) for text in new]
    for line in gone:
        line.deleted_by = who
    old = above + "".join(line.text for line in gone) + below
    assert not agents[who].edit(path, old, above + "".join(new) + below).blocked


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("command", ["commit -m part", "undo --mine"])
def test_any_order_ends_in_the_working_tree_or_in_head(world, agent, command, seed):
    chance, fresh = random.Random(seed), itertools.count()
    ledgers = {
        path: [Line(chance.choice([*COMMON, f"base {number}\n", f"base {number}\n"])) for number in range(20)]
        for path in FILES
    }
    for path, ledger in ledgers.items():
        world.put(path, text_with(ledger, ()))
    world.ok("git add -A && git commit -qm base")
    agents = [agent() for _ in range(3)]
    for path in FILES * 6:
        edit_at_random(chance, fresh, agents, path, ledgers[path])
    order = chance.sample(range(3), 3)
    for done in (1, 2, 3):
        dibs(agents[order[done - 1]], command)
        is_commit = command.startswith("commit")
        for path, ledger in ledgers.items():
            found = committed(world, path) if is_commit else world.text(path)
            expected = text_with(ledger, order[:done] if is_commit else order[done:])
            # Which of several equal lines an edit touched cannot always be known, nor on which side of
            # another's deletion it inserted.
            assert unique_lines(found) == unique_lines(expected)
    assert status(world) == [], world.ok("git diff; dibs changes")
    assert [world.text(path) for path in FILES] == [
        text_with(ledgers[path], order * is_commit) for path in FILES
    ]


def unique_lines(text):
    return sorted(line for line in text.splitlines(keepends=True) if line not in COMMON)

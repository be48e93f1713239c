"""Each command that writes is killed, or meets a save, before each of its writes and each git that it starts."""

import shlex

import pytest

from tests.ownlines.menu import MENU_FILE, dibs, menu, name
from tests.support.interruptions import at_each_step, command, kept, kill
from tests.support.world import TOKEN

pytestmark = [pytest.mark.full, pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")]

STATE = (
    "git branch; git ls-tree -r soup; git ls-tree -r HEAD; git ls-files --stage; "
    "git status --porcelain --ignored -uall; git diff"
)


def undo(world, agent):
    agent.shell("git mv README.md intro.md")
    world.ok("git add menu.txt")
    return "undo --mine"


def restore(world, agent):
    agent.edit(TOKEN)
    agent.edit(TOKEN, "one", "1")
    agent.edit(MENU_FILE, "dish 20\n", "later\n")
    versions = [world.json(f"dibs history {file} --json")[1]["id"] for file in (TOKEN, MENU_FILE)]
    return f"restore {' '.join(versions)}"


def merge(world, agent):
    agent.read(MENU_FILE)
    stale = world.text(MENU_FILE)
    world.agent().edit(MENU_FILE, "dish 10\n", "unseen\n")
    assert agent.write(MENU_FILE, stale.replace("dish 20\n", "twenty\n")).blocked
    return f"merge {MENU_FILE}"


def sync(world, agent):
    world.ok("git clone -q . ../origin && git remote add origin ../origin && git fetch -q")
    world.ok("git branch -q -u origin/main")
    (world.root / "origin" / MENU_FILE).write_text(menu(d20="UPSTREAM"))
    world.ok("git mv README.md intro.md && git commit -qam upstream", world.root / "origin")
    return "sync"


def commit(world, agent):
    agent.edit(TOKEN)
    hook = "#!/bin/sh\ngit show :menu.txt | sed s/AAA/Aaa/ > menu.txt && git add menu.txt\n"
    world.put(".git/hooks/pre-commit", hook).chmod(0o755)
    return "commit -m mine"


def commit_to_a_branch(world, agent):
    dibs(agent, "switch -c soup")
    return commit(world, agent)


def shelve(world, agent):
    agent.shell("git mv README.md intro.md")
    dibs(agent, "commit --branch soup -m soup")
    return "shelve"


def switch(world, agent):
    dibs(agent, shelve(world, agent))
    return "switch soup"


def sync_a_merged_branch(world, agent):
    dibs(agent, "commit --branch soup -m soup")
    sync(world, agent)
    (world.root / "origin" / MENU_FILE).write_text(menu(d5="AAA", d20="UPSTREAM"))
    world.ok("git commit -qam squash", world.root / "origin")
    return "sync"


def rebase(world, agent):
    dibs(agent, "commit --branch soup -m soup")
    return f"{sync(world, agent)} --rebase"


@pytest.fixture(
    params=[
        undo,
        restore,
        merge,
        sync,
        commit,
        commit_to_a_branch,
        shelve,
        switch,
        sync_a_merged_branch,
        rebase,
    ]
)
def interrupted(request, world, pair):
    """Gives a function that runs the command once for each step, and the command's words."""
    agent = pair[0]
    words = request.param(world, agent)
    agent.begin("Bash", command=f"dibs {words}")
    every = 13 if request.param is rebase else 1  # its job is that of any sync, and it has the most steps
    return lambda interruption: at_each_step(
        world, command(*shlex.split(words)), interruption, agent.env, every
    ), words


def test_after_a_kill_a_neighbour_gets_on_and_all_or_nothing_is_done(world, pair, interrupted):
    (a, b), (runs, words) = pair, interrupted
    before, label, outcomes = world.ok(STATE), name(b), set()
    for _ in runs(kill):
        assert {line[3:] for line in world.ok("git status --porcelain -uall --no-renames").splitlines()} <= {
            MENU_FILE,
            TOKEN,
            "README.md",
            "intro.md",
        }
        begun, call = b.begin("Edit", file_path=str(world.repo / MENU_FILE), old_string="BBB", new_string="B")
        assert not begun.blocked, begun.text
        b.finish(call)
        if world.ok(STATE) == before:
            dibs(a, words)
        outcomes.add(world.ok(STATE))
        assert "+UPSTREAM" not in dibs(a, "diff")
        if (
            words.split()[0] in ("shelve", "switch", "commit") or "--rebase" in words
        ):  # the record is as the files are
            assert dibs(a, "diff") == ""
        assert [
            line for line in dibs(a, f"diff --by {label}").splitlines() if line[:2] in ("+B", "+U", "+A")
        ] == ["+BBB"]
    assert outcomes == {world.ok(STATE)}


def test_a_save_is_in_the_file_or_the_history(world, interrupted):
    def save():
        with (world.repo / MENU_FILE).open("a") as file:
            file.write("SAVED\n")

    runs, words = interrupted
    for run in runs(save):
        assert run.code == 0 or "changed just now" in run.output, run.output
        text = world.text(MENU_FILE)
        # A restore is meant to replace whatever the file holds.
        is_replaced = words.startswith("restore") and any(b"SAVED" in each for each in kept(world, MENU_FILE))
        assert text.endswith("dish 29\nSAVED\n") or is_replaced
        assert "BBB\n" in text

"""A write from an old copy, after git or a dibs command has changed the file."""

import time

import pytest

from dibs.worklog.storage import disk
from tests.support.world import TEXT, TOKEN, opaque

MENU = "".join(f"dish {number}\n" for number in range(30))
STALE = MENU + "more\n"
REPLACING, DELETING = "sed -i 's/dish 20/UPSTREAM/' menu.txt", "sed -i '/dish 20/d' menu.txt"


def upstream(world, change=REPLACING):
    """origin/main is one commit ahead."""
    world.put("menu.txt", MENU)
    world.ok("git add -A && git commit -qm menu && git clone -q . ../up && git remote add origin ../up")
    world.ok(
        f"git fetch -q && git branch -qu origin/main && cd ../up && {change} && git commit -qam upstream"
    )


@pytest.mark.parametrize(
    "bring",
    [
        lambda world, a, b: b.shell("dibs sync"),
        lambda world, a, b: b.shell("git pull -q"),
        lambda world, a, b: world.ok("git pull -q"),
        lambda world, a, b: a.shell("git pull -q"),
        lambda world, a, b: (world.ok("git pull -q"), a.edit("menu.txt", "dish 3\n", "own\n")),
        lambda world, a, b: (world.ok("git pull -q"), a.read("menu.txt", limit=5)),
    ],
    ids=[
        "sync",
        "a neighbour's pull",
        "the person's",
        "its own",
        "then an edit",
        "then a read of another part",
    ],
)
def test_it_is_refused_and_merging_keeps_both(world, agent, bring):
    upstream(world)
    a, b = agent(), agent()
    a.read("menu.txt")
    bring(world, a, b)
    heard = a.write("menu.txt", STALE)
    assert heard.blocked
    assert "by git" in heard.text
    assert "  -dish 20\n  +UPSTREAM" in heard.text
    a.shell(heard.text.split("`")[1])
    assert world.text("menu.txt") == STALE.replace("dish 20", "UPSTREAM")


@pytest.mark.parametrize(
    ("change", "look"),
    [(DELETING, "cat menu.txt"), ("git rm -q menu.txt", "cat menu.txt"), (REPLACING, "head -25 menu.txt")],
)
def test_deletions_count_and_so_do_reads_in_the_shell(world, agent, change, look):
    upstream(world, change)
    a = agent()
    a.bash(look)
    world.ok("git pull -q")
    assert "-dish 20" in a.write("menu.txt", STALE).text
    assert not a.write("menu.txt", STALE).blocked


@pytest.mark.parametrize(
    "look",
    [
        lambda a: a.read("menu.txt"),
        lambda a: a.read("menu.txt", offset=18, limit=6),
        lambda a: a.bash("git show"),
    ],
    ids=["read", "its lines", "git show"],
)
@pytest.mark.parametrize("change", [REPLACING, DELETING], ids=["replaced", "deleted"])
def test_what_git_brought_may_be_taken_back_once_it_is_seen(world, agent, change, look):
    upstream(world, change)
    a, _ = agent(), agent()
    a.read("menu.txt")
    world.ok("git pull -q")
    look(a)
    assert a.write("menu.txt", STALE).text == ""


def test_a_write_that_keeps_it_passes(world, agent):
    upstream(world)
    a, b = agent(), agent()
    a.read("menu.txt")
    b.shell("git pull -q")
    assert a.write("menu.txt", STALE.replace("dish 20", "UPSTREAM")).text == ""


@pytest.mark.parametrize("command", ["rm menu.txt", "echo new > menu.txt", "cp README.md menu.txt"])
def test_after_its_own_pull_an_agent_may_replace_the_file_but_not_after_a_neighbours(world, agent, command):
    upstream(world)
    a = agent()
    a.read("menu.txt")
    a.shell("git pull -q")
    assert a.bash(command).text == ""
    a.shell("git reset -q --hard HEAD~")
    a.read("menu.txt")
    agent().shell("git pull -q")
    assert "+UPSTREAM" in a.bash(command).text


def test_a_file_that_git_converts(world, agent):
    upstream(world)
    world.ok("git config core.autocrlf true && rm menu.txt && git checkout -q menu.txt")
    a = agent()
    a.read("menu.txt")
    world.ok("git pull -q")
    assert "+UPSTREAM" in a.write("menu.txt", STALE.replace("\n", "\r\n")).text


def test_an_agent_may_resolve_its_own_conflict_without_a_read(world, agent):
    upstream(world)
    a = agent()
    a.read("menu.txt")
    a.edit("menu.txt", "dish 20", "OWN")
    a.shell("git commit -qam own && git pull -q --no-rebase")
    assert a.write("menu.txt", MENU.replace("dish 20", "OWN and UPSTREAM")).text == ""


def test_a_script_that_takes_it_back_is_told(world, agent):
    upstream(world)
    world.put("../old.txt", STALE)
    a = agent()
    a.read("menu.txt")
    a.shell("git pull -q")
    told = a.bash(opaque("cp ../old.txt menu.txt")).text
    assert "undid what git" in told
    assert "-UPSTREAM" in world.ok(told.split("`")[1])


def test_a_rename_in_what_git_brought_takes_nothing_back(world, agent):
    upstream(world, "sed -i 's/dish 20/&\\ndish of the day/' menu.txt")
    a = agent()
    a.read("menu.txt")
    world.ok("git pull -q")
    assert a.bash("sed -i s/dish/meal/ menu.txt").text == ""


@pytest.mark.parametrize(
    ("change", "edit"), [(DELETING, ("dish 5\n", "BBB\n")), (REPLACING, ("UPSTREAM", "UPSTREAM too"))]
)
def test_merging_keeps_a_neighbours_later_edit_too(world, agent, change, edit):
    upstream(world, change)
    a = agent()
    a.read("menu.txt")
    world.ok("git pull -q")
    agent().edit("menu.txt", *edit)
    both = world.text("menu.txt")
    assert a.write("menu.txt", STALE).blocked
    a.shell("dibs merge menu.txt")
    assert world.text("menu.txt") == both + "more\n"


def test_an_agent_alone_moves_between_its_own_commits_unhindered(world, agent):
    upstream(world)
    a = agent()
    a.read("menu.txt")
    for command in (
        "git switch -qc topic && sed -i s/dish.3$/own/ menu.txt && git commit -qam own",
        "git switch -q main",
        "git merge -q topic",
        "sed s/dish/d/ menu.txt > draft && mv draft menu.txt",
        "git stash -q",
        "git stash pop -q",
        "git checkout -q HEAD~ -- menu.txt",
        "git rm -qf menu.txt",
    ):
        assert a.bash(command).text == "", command


def test_an_agent_that_only_read_the_file_hears_of_a_sync(world, agent):
    upstream(world)
    a = agent()
    a.read("menu.txt")
    agent().shell("dibs sync")
    assert "menu.txt" in a.event("UserPromptSubmit", prompt="go on").text


def test_undone_work_comes_back_neither_through_a_neighbour_nor_through_its_author(world, agent):
    a, b = agent(), agent()
    a.edit(TOKEN, "two\n", "two\nDROP TABLE\n")
    b.read(TOKEN)
    copy = world.text(TOKEN) + "four\n"
    world.ok(f"dibs undo {a.label} --yes")
    assert "-DROP TABLE" in a.write(TOKEN, copy).text
    assert "-DROP TABLE" in b.write(TOKEN, copy).text
    b.shell(f"dibs merge {TOKEN}")
    assert world.text(TOKEN) == TEXT + "four\n"


@pytest.mark.parametrize("command", ["git stash -q", "git checkout -q .", "dibs undo --mine --yes"])
def test_an_agent_may_write_again_what_it_took_out_itself(world, agent, command):
    a, _ = agent(), agent()
    a.write(TOKEN, own := "one\nmine\nthree\n")
    a.shell(command)
    assert a.write(TOKEN, own).text == ""


def test_reading_a_clean_file_starts_no_git_and_keeps_no_copy(world, agent, monkeypatch):
    time.sleep(2 * disk.CLOCK_TICK)  # or the new repository's files may have changed since the agent started
    a = agent()
    monkeypatch.setattr("subprocess.Popen", None)
    assert a.read(TOKEN).text == a.write(TOKEN).text == a.read("README.md").text == ""
    assert len(list((world.repo / ".git/dibs/local/logs").glob("*.json"))) == 1

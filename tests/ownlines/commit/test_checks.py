"""What a commit may hold: own lines, in the file's order, and what the hooks have made."""

import pytest

from dibs.ownlines import selection
from dibs.ownlines.selection import Part
from dibs.worklog.blame.line_authors import Line
from dibs.worklog.blame.line_history import LineHistory
from dibs.worklog.storage.revisions import FileLog
from dibs.worklog.uncommitted import FileBlame
from tests.ownlines.menu import MENU, MENU_FILE, committed, dibs, hook, menu, name, state, status
from tests.support import conda
from tests.support.world import TOKEN


def files_of_head(world):
    return world.ok("git show --format= --name-only").split()


@pytest.mark.parametrize("flags", ["", "--branch side"])
@pytest.mark.parametrize("where", ["checkout", "linked worktree", "submodule"])
def test_a_hook_finds_the_root_from_any_folder_and_no_repository_outside(world, agent, where, flags):
    if where == "linked worktree":
        world.repo = world.worktree()
    if where == "submodule":
        world.ok(
            "git init -q ../outer && git -C ../outer -c protocol.file.allow=always submodule add -q ../repo"
        )
        world.repo = world.root / "outer/repo"
    script = "(cd src && git add -u .) && cd $(mktemp -d) && git init -q && git config user.name Fixture"
    world.put(world.ok("git rev-parse --git-path hooks/pre-commit").strip(), f"#!/bin/sh\n{script}\n").chmod(
        0o755
    )
    a, b = agent(world.repo), agent(world.repo)
    a.edit(TOKEN, "one", "AAA")
    b.edit(TOKEN, "three", "BBB")
    before = world.ok("git config --list")
    assert "left out" not in dibs(a, f"commit -m mine {flags}")
    tip = "side" if flags else "HEAD"
    assert world.ok(f"git show --format= --numstat {tip}").split() == ["1", "1", TOKEN]
    assert (status(world), world.ok("git config --list")) == ([f" M {TOKEN}"], before)


@pytest.mark.parametrize(
    "script",
    [
        "git add -A",
        "git add -f .env notes.txt",
        "sed -i s/private/PRIVATE/ notes.txt && git add -A",
        "cd {repo} && git add -A",
        "cp {repo}/menu.txt . && git add -u",
        "cp {repo}/README.md . && git add -u",
    ],
)
def test_a_hook_adds_what_it_makes_and_nobody_elses_work(world, pair, script):
    a, b = pair
    b.edit("README.md")
    b.write("half-done.py")
    world.put("notes.txt", "private\n")
    world.put(".env", "KEY=1\n")
    world.put(".git/info/exclude", ".env\n")
    hook(world, "pre-commit", "echo 1 > VERSION && git add VERSION && " + script.format(repo=world.repo))
    said = dibs(a, "commit -m mine")
    assert "with work that is not yours" in said
    # To a hook that goes to the checkout, the file that it made in the private tree is gone.
    assert files_of_head(world) == ([MENU_FILE] if script.startswith("cd") else ["VERSION", MENU_FILE])
    assert committed(world) == menu(d5="AAA")
    assert world.text(MENU_FILE) == menu(d5="AAA", d6="BBB")
    assert {" M README.md", " M menu.txt", "?? half-done.py", "?? notes.txt"} <= set(status(world))


def test_a_hook_that_goes_to_the_checkout_takes_no_line_written_while_it_runs(world, pair):
    a, b = pair
    write = f"echo late >> {TOKEN}"
    _, call = b.begin("Bash", command=write)
    hook(world, "pre-commit", f"cd {world.repo} && {write} && git add {TOKEN}")
    dibs(a, "commit -m mine")
    b.finish(call)
    assert files_of_head(world) == [MENU_FILE]


def test_a_hook_may_generate_what_a_neighbour_has_generated_too(world, pair):
    a, b = pair
    generate = f"echo generated > {TOKEN}"
    b.bash(generate)
    hook(world, "pre-commit", f"{generate} && git add {TOKEN}")
    dibs(a, "commit -m mine")
    assert (committed(world, TOKEN), status(world)) == ("generated\n", [" M menu.txt"])


def test_a_hooks_report_reaches_the_checkout_and_no_commit(world, pair):
    hook(world, "pre-commit", "echo ran >> report.txt")
    for each in pair:
        dibs(each, "commit -m mine")
    assert (world.text("report.txt"), status(world)) == ("ran\nran\n", ["?? report.txt"])


def test_after_a_hook_has_fixed_and_failed_the_next_commit_passes(world, agent):
    a = agent()
    a.edit(MENU_FILE, "dish 5\n", "AAA \n")
    hook(world, "pre-commit", "! grep -q ' $' menu.txt || { sed -i 's/ $//' menu.txt; false; }")
    assert "a hook had changed menu.txt" in dibs(a, "commit -m mine", 1)
    dibs(a, "commit -m mine")
    assert (committed(world), status(world)) == (menu(d5="AAA"), [])


@pytest.mark.full
def test_a_hook_in_gits_configuration_sees_no_neighbours_line(world, pair):
    conda.use_git(world.env, "recent")
    world.ok("git config hook.tidy.event pre-commit")
    world.ok("git config hook.tidy.command '! grep BBB menu.txt && git add -u'")
    dibs(pair[0], "commit -m mine")
    assert committed(world) == menu(d5="AAA")


def test_our_refusal_exits_2_from_a_hooks_folder_of_the_users_too(world, pair):
    a, b = pair
    world.put("githooks/pre-commit", "#!/bin/sh\n").chmod(0o755)
    world.ok("git config core.hooksPath githooks && dibs hook install pre-commit")
    dibs(b, "claim menu.txt")
    assert "is claimed by" in dibs(a, "commit -m mine", 2)


def a_class(letter):
    return f"class {letter}:\n    def f(self):\n        self.{letter} = 1\n\n\n"


def test_a_class_that_was_undone_and_typed_again_is_committed_in_its_place(world, agent):
    start = "import os\n\n\n" + a_class("A") + "class Z:\n    pass\n"
    world.put("c.py", start)
    world.ok("git add -A && git commit -qm c && git clone -q . ../up && git remote add origin ../up")
    world.put("../up/c.py", start.replace("class Z", a_class("R") + "class Z"))
    world.ok("git -C ../up commit -qam r && git fetch -q && git branch -qu origin/main")
    a, b, c = agent(), agent(), agent()
    c.edit("c.py", "import os", "import os\nimport re")
    a.edit("c.py", "class Z", a_class("R") + "class Z")
    b.edit("c.py", "class Z", a_class("P") + "class Z")
    world.ok(f"dibs undo {name(a)} --with {name(b)} --yes && dibs sync")
    b.edit("c.py", "class Z", a_class("P") + "class Z")
    assert name(a) not in world.ok("dibs blame c.py")
    dibs(b, "commit -m p")
    assert committed(world, "c.py") == world.text("c.py").replace("import re\n", "")


def test_own_lines_stay_on_their_side_of_a_block_that_a_neighbour_has_typed_again(world, agent):
    a, b = agent(), agent()
    a.edit(MENU_FILE, "dish 6\n", "AAA\nBBB\nCCC\ndish 6\n")
    b.edit(MENU_FILE, "dish 5\n", "")
    b.edit(MENU_FILE, "dish 6\n", "dish 5\ndish 6\n")
    dibs(a, "commit -m mine")
    assert committed(world) == world.text(MENU_FILE)


@pytest.mark.parametrize(
    ("lines", "is_out_of_order"),
    [
        (" a +x *mine *too -x  z", True),
        (" a -x -y *mine *too *three +x +y  z", True),
        (" a +x *mine -y  z", False),
        (" a -x  b  c *mine  d +x  z", False),  # a neighbour's move, which is none of the commit's business
    ],
)
def test_the_order_is_checked_by_the_texts_alone(lines, is_out_of_order):
    """A star marks an own new line, and a plus and a minus those of others."""
    words = lines.split()
    found = [
        Line(word.lstrip("+-*"), at, word[0] not in "+*", word[0] != "-") for at, word in enumerate(words)
    ]
    own = frozenset(at for at, word in enumerate(words) if word[0] == "*")
    part = Part(FileBlame(FileLog(), LineHistory(), found, None, None), own)
    assert selection.is_out_of_order(part) == is_out_of_order


def test_a_commit_that_fails_the_check_of_order_changes_nothing_and_the_way_on_works(
    world, pair, monkeypatch
):
    a, _ = pair
    monkeypatch.setattr(selection, "is_out_of_order", lambda part: bool(part.rest()))
    before = state(world)
    assert "`--with-needed`" in dibs(a, "commit -m mine", 2)
    assert state(world) == before
    dibs(a, "commit -m both --with-needed")
    assert status(world) == []


@pytest.mark.parametrize("data", [b"a\0b", MENU.encode() * 100], ids=["binary", "too large to keep"])
def test_a_text_file_that_is_text_no_longer_is_committed_as_it_is(world, agent, monkeypatch, data):
    monkeypatch.setattr("dibs.limits.HISTORY_FILE_BYTES", 1000)
    a = agent()
    world.put("../new", data)
    a.bash("cp ../new menu.txt")
    dibs(a, "commit -m whole")
    assert (committed(world).encode(), status(world)) == (data, [])


@pytest.mark.parametrize(("old", "new"), [("a.rot", "a.txt"), ("a.txt", "a.rot")])
def test_a_file_that_is_moved_to_or_from_a_filter_keeps_its_text(world, agent, old, new):
    world.ok("git config filter.rot.clean 'tr a-z b-za' && git config filter.rot.smudge 'tr b-za a-z'")
    world.put(".gitattributes", "*.rot filter=rot\n")
    world.put(old, MENU)
    world.ok("git add -A && git commit -qm filter")
    a, b = agent(), agent()
    a.shell(f"mv {old} {new}")
    b.edit(new, "dish 6\n", "BBB\n")
    for each, text in ((a, MENU), (b, menu(d6="BBB"))):
        dibs(each, "commit -m mine")
        assert world.ok(f"git cat-file --filters HEAD:{new}") == text
    assert status(world) == []

"""``dibs commit``: what goes in, and what stays."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from dibs import limits
from tests.ownlines.menu import (
    MENU,
    MENU_FILE,
    Person,
    committed,
    dibs,
    hook,
    menu,
    name,
    news,
    state,
    status,
)
from tests.support.world import TEXT, TOKEN

GUIDE = "docs/guide.md"


def test_neighbouring_lines_part_and_each_agent_gets_its_commit(world, pair):
    a, b = pair
    a.write("new.py")
    world.put("README.md", "the person's\n")
    done = json.loads(dibs(a, "commit -m soup -m 'Why: #1' --json"))
    assert (done["commit"], done["paths"]) == (world.ok("git rev-parse HEAD").strip(), [MENU_FILE, "new.py"])
    assert world.ok("git log -1 --format=%B") == "soup\n\nWhy: #1\n\n"
    assert committed(world) == menu(d5="AAA")
    assert status(world) == [" M README.md", " M menu.txt"]
    dibs(b, "commit -m salad")
    assert committed(world) == world.text(MENU_FILE) == menu(d5="AAA", d6="BBB")
    assert "the only uncommitted lines are by person" in dibs(b, "commit -m again", 1)
    dibs(Person(world), "commit -m mine")
    assert status(world) == []
    assert news(a) == news(b) == ""


@pytest.mark.parametrize("staged", ["both", "the neighbour's", "an earlier one of mine", "since changed"])
def test_what_was_staged_stays_and_the_next_plain_commit_takes_nothing_back(world, agent, staged):
    a, b = agent(), agent()
    steps = {
        "b": lambda: b.edit(MENU_FILE, "dish 6\n", "BBB\n"),
        "a": lambda: a.edit(MENU_FILE, "dish 5\n", "A\n"),
        "A": lambda: a.edit(MENU_FILE, "\nA\n", "\nAAA\n"),
        "+": lambda: world.ok("git add menu.txt"),
        "c": lambda: b.edit(MENU_FILE, "dish 20\n", "early\n"),
        "C": lambda: b.edit(MENU_FILE, "early\n", "late\n"),
    }
    order = {
        "both": "baA+",
        "the neighbour's": "b+aA",
        "an earlier one of mine": "ba+A",
        "since changed": "bc+CaA",
    }
    for step in order[staged]:
        steps[step]()
    dibs(a, "commit -m mine")
    assert committed(world) == menu(d5="AAA")
    assert committed(world, revision="") == menu(
        d5="AAA", d6="BBB", d20="early" if "c" in order[staged] else "dish 20"
    )


def test_paths_narrow_it_and_start_in_the_current_folder(world, agent):
    a = agent(world.repo / "src")
    a.edit("auth/token.py")
    a.write("README.md")
    a.edit("../README.md")
    dibs(a, "commit -m part README.md auth")
    assert status(world) == [" M README.md"]
    assert "no file or folder 'nothing'" in dibs(a, "commit -m typo nothing", 1)


def test_whole_files_and_modes_go_with_their_author(world, agent):
    a, b = agent(), agent()
    a.bash(f"rm {GUIDE}; printf 'a\\0b' > logo.bin; chmod +x {MENU_FILE}; ln -s README.md link; touch empty")
    a.bash("mv README.md 'read me.md'; echo {} > package-lock.json")
    b.edit("read me.md")
    b.edit(MENU_FILE, "dish 6\n", "BBB\n")
    b.bash(f"printf 'c\\0d' > other.bin; chmod +x {TOKEN}")
    dibs(a, "commit -m files")
    changes = world.ok("git show --format= --name-status").splitlines()
    assert sorted(changes) == sorted(
        [
            f"D\t{GUIDE}",
            "A\tempty",
            "A\tlink",
            "A\tlogo.bin",
            "M\tmenu.txt",
            "A\tpackage-lock.json",
            "R100\tREADME.md\tread me.md",
        ]
    )
    assert committed(world) == MENU
    assert status(world) == [" M menu.txt", ' M "read me.md"', f" M {TOKEN}", "?? other.bin"]
    dibs(b, "commit -m rest")
    assert status(world) == []


@pytest.mark.parametrize("move", ["mv", "git mv"])
def test_lines_in_a_file_that_a_neighbour_has_renamed(world, pair, move):
    a, b = pair
    b.shell(f"{move} menu.txt carte.txt")
    dibs(a, "commit -m mine")
    assert committed(world) == menu(d5="AAA")
    assert "-AAA" not in world.ok("git diff --cached -M")
    dibs(b, "commit -m moved")
    assert committed(world, "carte.txt") == menu(d5="AAA", d6="BBB")
    assert status(world) == []


def test_a_file_too_large_to_keep_is_committed_whole(world, agent, monkeypatch):
    monkeypatch.setattr(limits, "HISTORY_FILE_BYTES", 1000)
    a = agent()
    for letter in "xy":
        a.write("large.txt", letter * 2000)
        dibs(a, "commit -m large")
        assert committed(world, "large.txt") == letter * 2000


def test_a_neighbours_formatter_takes_no_lines(world, agent):
    world.put("app.py", "x = 1\ny = 2\n")
    world.ok("git add -A && git commit -qm app")
    a, b = agent(), agent()
    a.edit("app.py", "x = 1", "x=[1,2]")
    b.bash(
        "python3 -c \"t=open('app.py').read(); open('app.py','w').write(t.replace('x=[1,2]','x = [1, 2]'))\""
    )
    dibs(b, "commit -m format", 1)
    dibs(a, "commit -m list")
    assert status(world) == []


def test_entangled_lines_are_named_and_each_way_on_works(world, pair):
    a, b = pair
    b.edit(MENU_FILE, "AAA\n", "AAA with rice\n")
    b.edit(TOKEN)
    before = state(world)
    refusal = dibs(b, "commit -m rice", 2)
    assert f"menu.txt:6, by {name(a)}, then {name(b)}:\n    | AAA with rice" in refusal
    assert json.loads(dibs(a, "commit -m soup --json", 2))["entangled"][-1]["authors"] == [name(b), name(a)]
    assert state(world) == before
    dibs(b, f"commit -m token {TOKEN}")
    dibs(b, "commit -m rice " + re.search("`(--with.*?)`", refusal)[1])
    assert status(world) == []
    assert "needed some of your lines in menu.txt" in news(a)


def test_by_is_for_people(world, pair):
    a, b = pair
    assert "--with" in dibs(b, f"commit -m theirs --by {name(a)}", 1)
    assert "nobody here is called 'nemo'" in dibs(Person(world), "commit -m x --by nemo", 1)
    dibs(Person(world), f"commit -m theirs --by {name(a)}")
    assert committed(world) == menu(d5="AAA")


def test_a_parent_commits_the_lines_of_its_ended_subagents_only(world, agent):
    parent = agent()
    done, busy = parent.subagent(), parent.subagent()
    done.edit(MENU_FILE, "dish 1\n", "done\n")
    busy.edit(MENU_FILE, "dish 2\n", "busy\n")
    done.end()
    dibs(parent, "commit -m done")
    assert committed(world) == menu(d1="done")


def test_commits_made_at_once_all_land(world, agent):
    agents = [agent() for _ in range(3)]
    for number, each in enumerate(agents):
        each.edit(MENU_FILE, f"dish 1{number}\n", f"by {number}\n")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda each: world.ok("dibs commit -m part", **each.env), agents))
    assert world.ok("git log -3 --format= --numstat").split() == ["1", "1", MENU_FILE] * 3
    assert status(world) == []


def test_a_plain_commit_that_lands_meanwhile_is_not_taken_back(world, pair):
    world.put(TOKEN, "the person's\n")
    plain = f"env -i PATH=$PATH HOME=$HOME git -C {world.repo} -c core.hooksPath=/dev/null commit -qm plain {TOKEN}"
    hook(world, "prepare-commit-msg", f"rm {world.repo}/.git/hooks/prepare-commit-msg; {plain}")
    dibs(pair[0], "commit -m mine")
    assert world.ok("git log -2 --format=%s").split() == ["mine", "plain"]
    assert status(world) == [" M menu.txt"]


def test_an_unborn_branch_and_a_detached_head(world):
    world.ok("git init -q -b trunk ../fresh")
    world.repo = world.root / "fresh"
    a, b = (world.agent() for _ in "ab")
    a.write("a.txt")
    b.write("b.txt")
    assert "+mine" in dibs(a, "diff")
    assert "to trunk" in dibs(a, "commit -m first")
    assert status(world) == ["?? b.txt"]
    a.end()
    b.shell("git checkout -q --detach")
    dibs(b, "commit -m second")
    assert world.ok("git rev-list --count trunk..HEAD") == "1\n"


def test_a_merge_in_progress_a_locked_index_and_no_message_change_nothing(world, pair, monkeypatch):
    monkeypatch.setattr(limits, "STORE_LOCK_WAIT", 0.1)
    a, before = pair[0], state(world)
    assert "needs a message" in dibs(a, "commit", 1)
    lock = world.put(".git/index.lock", "")
    assert "another git command holds" in dibs(a, "commit -m x", 1)
    lock.unlink()
    world.ok("git rev-parse HEAD > .git/MERGE_HEAD")
    assert "a merge is in progress" in dibs(a, "commit -m x", 1)
    assert state(world) == before


@pytest.mark.parametrize(
    ("setting", "stored", "checked_out"),
    [
        ("git config core.autocrlf true", str, lambda text: text.replace("\n", "\r\n")),
        ("echo '*.txt text eol=crlf' > .git/info/attributes", str, lambda text: text.replace("\n", "\r\n")),
        ("git config core.autocrlf input", *[lambda text: text.replace("\n", "\r\n")] * 2),
        (
            "echo '*.txt filter=rot' > .git/info/attributes; git config filter.rot.clean 'tr a-z b-za';"
            "git config filter.rot.smudge 'tr b-za a-z'",
            lambda text: text.replace("dish", "ejti"),
            str,
        ),
    ],
    ids=["autocrlf", "eol", "committed with CRLF", "filter"],
)
def test_line_ends_and_filters(world, agent, setting, stored, checked_out):
    world.put(MENU_FILE, stored(MENU))
    world.ok(f"git commit -qam stored --allow-empty; {setting}; rm menu.txt; git checkout -q menu.txt")
    a, b = agent(), agent()
    a.bash("sed -i 's/dish 5/AAA/' menu.txt")
    b.bash("sed -i 's/dish 6/BBB/' menu.txt")
    world.put("../patch", dibs(a, "diff"))
    world.ok("git apply --cached --check ../patch")
    dibs(a, "commit -m mine")
    world.ok("git cat-file blob HEAD:menu.txt > ../blob")
    assert (world.root / "blob").read_bytes() == stored(menu(d5="AAA")).encode()
    dibs(b, "undo --mine")
    assert (world.repo / MENU_FILE).read_bytes() == checked_out(menu(d5="AAA")).encode()
    assert world.ok("git diff HEAD 2>/dev/null") == ""


@pytest.mark.parametrize("flags", ["", "--branch side"])
def test_identity_and_signing_are_the_users(world, pair, flags):
    signer = world.put(
        "../sign", "#!/bin/sh\ncat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo SIGNED\n"
    )
    signer.chmod(0o755)
    world.put(
        "../work.config", f"[user]\nname = At Work\n[commit]\ngpgSign = true\n[gpg]\nprogram = {signer}\n"
    )
    world.ok(f"git config --global 'includeIf.gitdir:{world.repo}/.path' {world.root}/work.config")
    commit = world.ok(
        "git cat-file commit " + json.loads(dibs(pair[0], f"commit -m x --json {flags}"))["commit"]
    )
    assert "author At Work" in commit
    assert "gpgsig SIGNED" in commit


def test_in_a_linked_worktree(world, agent):
    other = world.worktree()
    hook(world, "pre-commit", "true")
    a, b = agent(other), agent(other)
    a.edit(TOKEN, "one", "1")
    b.edit(TOKEN, "two", "2")
    dibs(a, "commit -m mine")
    assert world.ok(f"git show HEAD:{TOKEN}", other) == TEXT.replace("one", "1")
    assert committed(world, TOKEN) == TEXT

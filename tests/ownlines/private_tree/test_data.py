"""A command under ``dibs try`` sees the checkout's data, and cannot change it."""

import os
import sys

import pytest

import dibs
from dibs import limits

ROWS = "rows\n" * 250_000


@pytest.fixture
def run(world, agent, monkeypatch):
    """Runs a script on the person's lines, in this process, and returns what it printed."""
    world.put(".gitignore", "*.db\n*.db-wal\n/data\nnode_modules\n")
    world.ok("git add -A && git commit -qm ignore")
    monkeypatch.chdir(world.repo)

    def run(script, *arguments):
        command = ["sh", "-ec", script, "sh", *map(str, arguments)]
        return dibs.Dibs(world.repo).try_run(command, capture_output=True, text=True, check=True).stdout

    return run


@pytest.mark.parametrize(
    ("setup", "used", "real"),
    [
        ("true", "app.db", "app.db"),
        ("true", "data/a/b/rows", "data/a/b/rows"),
        ("true", "only/ignored/app.db", "only/ignored/app.db"),
        ("true", "node_modules/.prisma/rows", "node_modules/.prisma/rows"),
        ("ln -s $PWD/app.db link.db", "link.db", "app.db"),
        ("mkdir data && ln -s $PWD/README.md data/link", "data/link", "README.md"),
        ("ln -s ../shared.db app.db", "app.db", "../shared.db"),
        ("ln -s ../shared data", "data/rows", "../shared/rows"),
        ("ln -s $PWD ../alias && ln -s $PWD/../alias/app.db link.db", "link.db", "app.db"),
        ("ln -s $PWD/data link && git add link && git commit -qm link", "link/rows", "data/rows"),
    ],
)
def test_a_write_stays_in_the_tree_and_the_next_run_starts_afresh(world, run, setup, used, real):
    world.ok(setup)
    world.put(real, ROWS)
    world.ok("git commit -qam rows --allow-empty")
    for _ in range(2):
        assert run(f"head -n 1 {used}; : > {used}") == "rows\n"
        assert world.text(real) == ROWS


def test_paths_in_variables_and_arguments_lead_into_the_tree(world, run, monkeypatch):
    database = world.put("app.db", "rows\n")
    monkeypatch.setenv("URL", f"sqlite:///{database}")
    run(
        'echo more >> "${URL#sqlite:///}"; echo again >> "$1"; cp app.db "$2"',
        database,
        world.repo / "report",
    )
    assert (world.text("app.db"), world.text("report")) == ("rows\n", "rows\nmore\nagain\n")


def test_copies_follow_the_checkout_and_are_not_made_twice(world, run):
    for name in ("data/kept", "data/changed", "data/gone", "only/app.db", "app.db"):
        world.put(name, "1\n")
    world.ok("sleep 0.02")
    made = "stat -c %z data/kept only/app.db"
    before = run(
        f"{made}; touch data/junk app.db-wal; rm data/changed; ln -s {world.repo}/README.md data/changed"
    )
    world.put("data/changed", "2\n")
    (world.repo / "data/gone").unlink()
    assert run(f"{made}; ls data app.db*; cat data/changed") == f"{before}app.db\n\ndata:\nchanged\nkept\n2\n"
    world.ok("git diff --exit-code")


def test_a_folder_that_a_neighbour_has_emptied_keeps_its_files(world, run, agent):
    world.put("docs/notes.db", "rows\n")
    agent().bash("git rm -q docs/guide.md")
    assert run("ls docs") == "guide.md\nnotes.db\n"


def test_links_that_go_round_or_upwards_end(world, run):
    world.ok("mkdir ../shared && ln -s ../shared data && ln -s . ../shared/again && ln -s .. up.db")
    world.put("../shared/rows", "rows\n")
    assert run("ls data; test ! -e up.db") == "rows\n"


def test_data_that_is_too_large_is_named_and_can_be_passed(world, run, monkeypatch):
    monkeypatch.setattr(limits, "COPIED_FILES", 2)
    world.ok("mkdir data && touch data/a data/b app.db")
    with pytest.warns(UserWarning, match=f"without {world.repo}/data: too large"):
        assert run('test ! -e data; test -e app.db; ls "$1"', world.repo / "data") == "a\nb\n"


def test_where_links_are_not_allowed_there_are_copies(world, run, monkeypatch):
    world.put("node_modules/left-pad/index.js", "pad\n")
    world.put("lib/index.js", "own\n")
    world.ok(
        f"ln -s ../lib node_modules/lib && ln -s README.md link && {sys.executable} -m venv --without-pip data"
    )

    def refuse(*_, **__):
        raise OSError(22, "A required privilege is not held by the client")

    monkeypatch.setattr(os, "symlink", refuse)
    assert (
        run("cat node_modules/*/index.js link; find . -type l; test -x data/bin/python")
        == "pad\nown\nREADME.md"
    )


def test_a_submodule_has_own_lines_and_copies_of_its_data(world, agent):
    world.ok("git init -q ../lib && cd ../lib && seq 9 > lib.py && echo '*.db' > .gitignore")
    world.ok("git add . && git commit -qm lib", world.root / "lib")
    world.ok("git -c protocol.file.allow=always submodule add -q ../lib vendor && git commit -qm vendor")
    world.put("vendor/app.db", ROWS)
    a, b = agent(), agent()
    a.edit("vendor/lib.py", "1", "AAA")
    b.edit("vendor/lib.py", "9", "BBB")
    b.write("vendor/new.py")
    script = "-- sh -c 'cd vendor; grep [AB] lib.py; ls; head -n 1 app.db; : > app.db; git checkout -q .'"
    assert world.ok(f"dibs try {script}", **a.env) == "AAA\napp.db\nlib.py\nrows\n"
    assert world.ok(f"dibs try --by {b.label} {script}") == "BBB\napp.db\nlib.py\nnew.py\nrows\n"
    assert world.text("vendor/app.db") == ROWS
    assert world.ok("grep [AB] vendor/lib.py") == "AAA\nBBB\n"

"""A secret is planted by every route, and then looked for in every place."""

import os
import stat
from pathlib import Path

import pytest

from dibs.system import temporary
from tests.support.world import eventually

IN_A_FILE, IN_WORDS = "hunter2-in-a-file", "hunter2-in-words"


@pytest.fixture(autouse=True)
def lax_umask_and_own_temporary_folder(world, monkeypatch):
    for name in ("tmp", "other-tmp"):
        (world.root / name).mkdir()
    world.env["TMPDIR"] = str(world.root / "tmp")
    monkeypatch.setattr("tempfile.tempdir", world.env["TMPDIR"])
    earlier = os.umask(0o022)
    yield
    os.umask(earlier)


def holders(world, secret):
    """The files that have it, besides the working files. Git's objects are unpacked to look."""
    folders = (world.repo / ".git", world.root / "tmp", world.root / "other-tmp")
    every = (Path(parent, name) for each in folders for parent, _, names in os.walk(each) for name in names)
    assert secret not in world.ok("git cat-file --batch-all-objects --batch | tr -cd '[:print:]'")
    return [file for file in every if file.is_file() and secret.encode() in file.read_bytes()]


def open_to_others(world, found):
    def may_enter(file):
        return all(each.stat().st_mode & 0o011 for each in file.parents if world.root in each.parents)

    return [file for file in found if file.stat().st_mode & (stat.S_IRGRP | stat.S_IROTH) and may_enter(file)]


@pytest.fixture
def planted(world):
    world.put(".gitignore", ".env\n")
    world.ok("git add -A && git commit -qm ignore")
    world.worktree()
    a, b = world.agent(), world.agent()
    a.event("UserPromptSubmit", prompt=f"Deploy with {IN_WORDS}")
    for name in (".env", "keys.txt"):
        world.put(name, "KEY=1\n").chmod(0o600)
        b.read(name)
        a.edit(name, "KEY=1\n", f"KEY=1\nTOKEN={IN_A_FILE}\n")
        assert IN_A_FILE in b.write(name, "KEY=2\n").text
        for attempt in (1, 2):  # only the last refused write is still referred to
            b.read(name)
            a.edit(name, "KEY=1\n", f"KEY=1\nMORE={attempt}\n")
            assert b.write(name, f"KEY={attempt}{IN_A_FILE}\n").blocked
    for number in range(40):  # enough for a checkpoint
        a.edit("keys.txt", "KEY=1\n", f"KEY=1\nN{number}\n")
    a.bash("mv keys.txt moved.txt")
    world.ok("dibs diff && dibs conflicts; dibs status && dibs try -- cp .env built.log", **a.env)
    world.ok("dibs try -- true", **a.env | {"TMPDIR": str(world.root / "other-tmp")})
    world.put(Path(temporary.home(), "scratch-7/killed/blob"), IN_A_FILE)
    gone = world.agent()
    gone.begin("Bash", command=f"echo {IN_A_FILE} >> .env")
    gone.crash()
    a.begin("Bash", command=f"curl -u {IN_WORDS} localhost")
    places = "\n".join(map(str, holders(world, IN_A_FILE) + holders(world, IN_WORDS)))
    for place in ("verdicts", "calls", "actors", "objects", "/tmp/dibs-trees", "other-tmp/dibs-trees"):
        assert place in places


def test_nobody_else_can_read_it_and_forgetting_reaches_every_copy(world, planted):
    assert open_to_others(world, holders(world, "hunter2")) == []
    world.ok("rm .env moved.txt && dibs history forget .env && dibs history forget moved.txt")
    assert holders(world, IN_A_FILE) == []


def test_what_an_earlier_release_left_open_is_closed_and_purging_reaches_every_copy(world, planted):
    world.ok("chmod -R a+rX .git/dibs")
    assert open_to_others(world, holders(world, "hunter2"))
    world.agent()
    assert open_to_others(world, holders(world, "hunter2")) == []
    world.ok("dibs uninstall --purge")
    assert holders(world, "hunter2") == []
    assert not list(world.repo.glob(".git/dibs*"))


def test_in_a_shared_repository_only_what_all_may_read_is_shared(world):
    world.ok("mkdir -m 700 closed && chmod a+w .git")
    world.put(".claude/settings.local.json", f'{{ "env":{{"KEY":"{IN_A_FILE}"}}}}').chmod(0o600)
    world.put(".claude/settings.json", f'{{ "env":{{"KEY":"{IN_A_FILE}"}}}}').chmod(0o600)
    world.ok("dibs hook install claude")
    world.put("private.txt", "1\n").chmod(0o600)
    a, b = world.agent(), world.agent()
    for name, secret in (("private.txt", IN_A_FILE), ("closed/file.txt", IN_A_FILE), ("open.txt", "public")):
        a.write(name, "1\n")
        b.read(name)
        a.edit(name, "1\n", f"1\n{secret} in {name}\n")
        assert b.write(name, f"{secret}\n").blocked
    assert holders(world, IN_A_FILE)
    assert open_to_others(world, holders(world, IN_A_FILE)) == []
    assert open_to_others(world, holders(world, "public in"))


@pytest.mark.parametrize("command", ["dibs history forget .", "dibs uninstall --purge"])
def test_a_submodules_copies_are_reached(world, command):
    world.ok("git init -q ../lib && git -C ../lib commit -qm lib --allow-empty")
    world.ok("git -c protocol.file.allow=always submodule add -q ../lib vendor && git commit -qm vendor")
    a = world.agent()
    a.write("vendor/key", IN_A_FILE)
    world.ok("dibs try -- test -e vendor/key", **a.env)
    world.ok(f"rm vendor/key && {command}")
    assert holders(world, IN_A_FILE) == []


def test_a_tree_that_is_in_use_is_named_and_goes_afterwards(world):
    world.put("key", IN_A_FILE)
    started, go = world.root / "started", world.root / "go"
    running = world.start(
        f"dibs try -- sh -c 'touch {started}; until [ -e {go} ]; do sleep 0.02; done; cat key'"
    )
    eventually(started.exists)
    assert "is in use" in world.exits(0, "rm key && dibs history forget key")
    go.touch()
    assert running.wait() == 0
    assert holders(world, IN_A_FILE) == []

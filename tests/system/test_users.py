"""Real system users on one repository: root, its owner, a member of its group, and a stranger."""

import copy
import os
import shlex
import shutil
import sys
import sysconfig
import tempfile
from functools import partial
from pathlib import Path

import pytest

import dibs
from tests.support.agent import SpawnedAgent
from tests.support.world import TOKEN, World

pytestmark = pytest.mark.full

OWNER, MEMBER, STRANGER, GROUP = 4321, 4322, 4323, 4400
SHARED = f"chgrp -R {GROUP} . && chmod -R g+rwX . && git config core.sharedRepository group"


@pytest.fixture
def world(sealed):
    """A world that others can enter, in which the repository belongs to ``OWNER`` and this process is root."""
    if sys.platform != "linux" or os.geteuid() != 0:
        pytest.skip("acting as other users takes root on Linux")
    root = Path(tempfile.mkdtemp())
    root.chmod(0o755)
    (root / ".gitconfig").write_text("[user]\nname = t\nemail = t@example.com\n[safe]\ndirectory = *\n")
    made = World(root, sealed | {"HOME": str(root)})
    made.ok(f"chown -R {OWNER}:{OWNER} .")
    yield made
    made.close()
    shutil.rmtree(root)


def as_user(world, uid):
    """The same world, with its commands run by another user under the strictest umask.

    Python and dibs may lie in root's home, so each command has them mounted where anyone can read them.
    """
    view, mounts = copy.copy(world), world.root / "mounts"
    sources = {
        "python": sys.base_prefix,
        "libraries": sysconfig.get_path("purelib"),
        "source": dibs.__path__[0] + "/..",
    }
    for name in (*sources, "bin"):
        (mounts / name).mkdir(parents=True, exist_ok=True)
    python = f"{mounts}/python/bin/python{sysconfig.get_python_version()}"
    (mounts / "bin/dibs").write_text(f'#!/bin/sh\nexec {python} -B -m dibs "$@"\n')
    (mounts / "bin/dibs").chmod(0o755)
    view.env = world.env | {
        "PATH": f"{mounts}/bin:/usr/bin:/bin",
        "PYTHONPATH": f"{mounts}/source:{mounts}/libraries",
        "LD_LIBRARY_PATH": f"{mounts}/python/lib",
    }
    mount = " && ".join(f"mount --bind {shlex.quote(path)} {mounts}/{name}" for name, path in sources.items())
    groups = "--clear-groups" if uid == STRANGER else f"--groups={GROUP}"
    become = f"exec setpriv --reuid={uid} --regid={uid} {groups} bash -c"

    def sh(command, *arguments, **env):
        script = f"{mount} && umask 077 && {become} {shlex.quote(command)}"
        return World.sh(view, f"unshare --mount sh -c {shlex.quote(script)}", *arguments, **env)

    view.sh, view.agent = sh, partial(World.agent, view, kind=SpawnedAgent)
    return view


@pytest.mark.parametrize(
    ("sharing", "first", "second"),
    [("true", 0, OWNER), (SHARED, MEMBER, OWNER), ("chmod -R a+rwX .", STRANGER, OWNER)],
    ids=["root", "group", "everyone"],
)
def test_users_respect_each_others_claims_and_work(world, sharing, first, second):
    world.ok(sharing)
    one, other = as_user(world, first), as_user(world, second)
    one.ok("dibs claim docs --agent alice && dibs config overlap prefix --local")
    a, b = one.agent(), other.agent()
    assert "alice" in b.write("docs/guide.md").text
    other.ok("dibs claim src/api --agent bob")
    assert a.write("src/api/routes.py").blocked
    b.read(TOKEN)
    a.edit(TOKEN, "two", "from a")
    assert b.write(TOKEN, "one\ntwo\nthree\nfrom b\n").blocked
    assert b.bash("git reset --hard").blocked
    b.read(TOKEN)
    assert not b.edit(TOKEN, "three", "from b").blocked
    assert a.bash("git checkout .").blocked
    assert a.label in other.ok("dibs changes")
    other.ok("dibs release --force docs && dibs log")
    assert not {"store", "users", "settings"} & {
        each["subject"] for each in other.json("dibs doctor --json")["findings"]
    }
    assert world.faults() == []


def test_a_container_that_has_the_repository_at_another_path(world):
    mount = world.root / "workspace"
    mount.mkdir()
    world.ok(f"mount --bind . {mount}")
    try:
        inside, outside = world.agent(mount), as_user(world, OWNER).agent()
        outside.read(TOKEN)
        _, call = inside.begin_edit(TOKEN)
        assert outside.edit(TOKEN, "one", "1").blocked, "the edit lock is one lock"
        world.put(TOKEN, "one\n2\nthree\n")
        inside.finish(call)
        assert outside.write(TOKEN, "1\ntwo\nthree\n").blocked
        _, call = inside.begin("Bash", command="generate README.md")
        world.put("README.md", "made\n")
        heard = outside.bash("git checkout README.md")
        inside.finish(call)
        assert inside.label in heard.text
        assert not inside.bash("git checkout README.md").blocked
    finally:
        world.sh(f"umount --lazy {mount}")


def test_root_leaves_nothing_that_the_owner_cannot_change(world):
    root = as_user(world, 0)
    root.ok("dibs hook install claude && dibs hook install pre-commit && dibs config overlap prefix")
    root.ok("dibs claim docs --agent alice && dibs note hello && dibs lesson add Title --body text")
    agent = root.agent()
    agent.edit(TOKEN)
    agent.bash("echo more >> README.md")
    agent.end()
    assert world.ok(f"find . ! -user {OWNER}") == ""


def test_a_process_of_another_user_is_seen_to_live_and_to_end(world):
    theirs, owner = as_user(world, 0).agent(), as_user(world, OWNER)
    theirs.shell("dibs claim docs")
    owner.exits(2, "dibs check docs --agent bob")
    theirs.process.kill()
    os.waitid(os.P_PID, theirs.process.pid, os.WEXITED | os.WNOWAIT)  # its pid is still taken
    owner.ok("dibs check docs --agent bob")


def test_a_worktree_in_a_closed_folder_keeps_its_claims(world):
    (world.root / "private").mkdir(0o700)
    world.ok("dibs claim docs", world.worktree("../private/other"))
    world.ok(f"chown -R {OWNER} .git")
    as_user(world, OWNER).exits(2, "dibs check docs --agent bob")


@pytest.mark.parametrize("may_read", [True, False])
def test_both_are_told_when_a_user_may_edit_but_cannot_share(world, may_read):
    world.ok(f"{SHARED} && chmod -R g-w .git && chown {OWNER} .git/config")
    owner, member = as_user(world, OWNER), as_user(world, MEMBER)
    owner.ok(f"{'umask 022 && ' * may_read}dibs claim docs --agent alice")
    shut_out = member.agent()
    assert shut_out.write("docs/guide.md").blocked == may_read
    assert "belongs to" in member.exits(1, "dibs claim src --agent bob")
    for user, agent in ((owner, owner.agent()), (member, shut_out)):
        assert ("is not recorded" if may_read or user is owner else "going unchecked") in agent.greeting
        [finding] = [
            each for each in user.json("dibs doctor --json")["findings"] if each["subject"] == "users"
        ]
    owner.ok(finding["fix"].split("`")[1])
    member.ok("dibs claim src --agent bob")
    assert "is not recorded" not in owner.agent().greeting


def test_a_repository_that_is_not_shared_keeps_its_history_private(world):
    owner = as_user(world, OWNER)
    owner.ok("umask 022 && dibs claim docs")
    owner.agent().edit(TOKEN)
    assert (world.state / "history").stat().st_mode & 0o077 == 0


def test_a_private_files_versions_are_not_shared_with_the_group(world):
    world.ok(f"{SHARED} && echo secret > key && chmod 600 key && chown {OWNER} key")
    owner, member = as_user(world, OWNER), as_user(world, MEMBER)
    owner.agent().edit("key", "secret", "new secret")
    version = owner.json("dibs history key --json")[0]["id"]
    member.exits(1, f"dibs history show {version}")
    assert member.sh("grep -rs secret .git").stdout == ""
    assert owner.ok(f"dibs history show {version}") == "new secret\n"

"""What the tests of own lines share."""

import contextlib
import io
import os
import shlex
from dataclasses import dataclass
from unittest import mock

from dibs import cli

MENU_FILE = "menu.txt"
MENU = "".join(f"dish {number}\n" for number in range(30))


def menu(**dishes):
    """``menu(d5="AAA")`` has that text in place of dish 5."""
    return "".join(f"{dishes.get(f'd{number}', f'dish {number}')}\n" for number in range(30))


@dataclass(frozen=True)
class Person:
    world: object

    @property
    def cwd(self):
        return self.world.repo


def dibs(caller, words, code=0):
    """Run a dibs command in this process, as an agent's shell tool or the person would. Returns all it printed."""
    is_agent = not isinstance(caller, Person)
    if is_agent:
        before, call = caller.begin("Bash", command=f"dibs {words}")
        assert not before.blocked, before.text
    output = io.TextIOWrapper(io.BytesIO(), "utf-8", "surrogateescape", newline="", write_through=True)
    with (
        mock.patch.dict(os.environ, caller.env if is_agent else {}),
        mock.patch("sys.stdin", io.StringIO()),
        mock.patch("dibs.system.console.use_utf8"),
        contextlib.chdir(caller.cwd),
        contextlib.redirect_stdout(output),
        contextlib.redirect_stderr(output),
    ):
        exited = cli.main(shlex.split(words))
    said = output.buffer.getvalue().decode("utf-8", "surrogateescape")
    if is_agent:
        caller.heard = caller.finish(call, {"stdout": said})
    assert exited == code, f"`dibs {words}` exited {exited}: {said}"
    return said


def name(agent):
    return dibs(agent, "whoami").split()[0]


def committed(world, path=MENU_FILE, revision="HEAD"):
    return world.ok(f"git show '{revision}:{path}'")


def status(world):
    return world.ok("git status --porcelain").splitlines()


def state(world):
    """HEAD, the branches, the index and the files."""
    return world.ok("git rev-parse HEAD; git branch -v; git ls-files -s; git status --porcelain; git diff")


def hook(world, kind, script):
    world.put(f".git/hooks/{kind}", f"#!/bin/sh\n{script}\n").chmod(0o755)


def news(agent):
    """What the agent hears with its next call."""
    return agent.read("README.md").text

"""Finding a world's servers, and telling whether a server or a new process answered a hook."""

import json
import shlex
import sys
from pathlib import Path

import psutil

from dibs.client import sockets


def listed(world):
    """The sockets of the world's repository. An earlier test's repository may have had the same inode."""
    return [path for path in map(Path, sockets.servers_for(str(world.repo))) if _server_at(world, path)]


def kill_servers(world):
    servers = [_server_at(world, path) for path in listed(world)]
    assert servers
    for server in servers:
        server.kill()


def counting_python(world):
    """A stand-in for the interpreter in a hook's command, and a function that says how often it has started."""
    program, tally = world.root / "python", world.root / "starts"
    tally.write_text("")
    program.write_text(
        f'#!/bin/sh\necho >> {shlex.quote(str(tally))}\nexec {shlex.quote(sys.executable)} "$@"\n'
    )
    program.chmod(0o755)
    return str(program), lambda: len(tally.read_text())


def new_processes(world, name):
    """Have the hooks in an installed file count the times that no server answered. Returns the counter."""
    program, starts = counting_python(world)
    text = world.text(name).replace(f"{sys.executable} -I -S", f"{program} -I -S")
    world.put(name, text.replace(f'{json.dumps(sys.executable)}, "-I", "-S"', f'"{program}", "-I", "-S"'))
    assert program in world.text(name)
    return starts


def _server_at(world, path):
    try:
        process = psutil.Process(int(path.name.split("-")[1]))
        return process if Path(process.cwd()).is_relative_to(world.root) else None
    except psutil.Error:
        return None

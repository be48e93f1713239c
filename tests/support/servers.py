"""Finding a world's servers, and telling whether a server or a new process answered a hook."""

import json
import os
import shlex
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from dibs import client
from dibs.client import protocol, sockets
from tests.support.agent import UMASK, Agent, heard_in
from tests.support.world import eventually

DIBS = str(Path(sys.executable).with_name("dibs"))


@dataclass
class HookServer:
    """A real ``dibs mcp``. It answers hooks well before it is ready for tool calls, so nothing waits for those."""

    process: subprocess.Popen

    @classmethod
    def start(cls, cwd, env, command=(DIBS,), **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        server = cls(subprocess.Popen([*command, "mcp"], cwd=cwd, env=env, **pipes, **options))
        eventually(lambda: server.socket, seconds=120)
        return server

    @property
    def socket(self):
        """None while it is not listed."""
        return next(Path(sockets.folder()).glob(f"*-{self.process.pid}-????????"), None)

    @contextmanager
    def listed_for(self, repo):
        """A server answers for any repository, so tests can share one by giving its socket a second name."""
        link = Path(sockets.folder(), f"{sockets.name_prefixes(str(repo))[0]}{self.process.pid}-shared")
        os.link(self.socket, link)
        try:
            yield
        finally:
            link.unlink(missing_ok=True)

    def ask(self, words, cwd, env, stdin):
        """Its answer to a hook, once the work that follows the answer is done too. None if it declines."""
        run = protocol.HookRun([*client.COMMAND, *words], str(cwd), env, UMASK, os.urandom(8).hex(), stdin)
        with closing(sockets.connect(str(self.socket), 120)) as connection:
            protocol.send_run(connection, run)
            output = protocol.receive_output(connection)
            connection.recv(1)
        return output

    def close(self):
        self.process.kill()
        self.process.communicate()
        if self.socket:
            self.socket.unlink(missing_ok=True)


@dataclass
class ServedAgent(Agent):
    """Sends its hooks straight to a server, which must answer them."""

    server: HookServer = None

    def send(self, payload):
        env = {**os.environ, **self.world.env, **self.env}
        folder = self.cwd if self.cwd.is_dir() else self.world.root
        output = self.server.ask(["claude", "--json"], folder, env, json.dumps(payload).encode())
        assert output, "the server declined: has the source changed since the tests began?"
        return heard_in(output.stdout.decode())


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

"""Processes for agents to own. A command that would end one by name or port is only ever announced to the hook."""

import os
import re
import shlex
import sys
import uuid
from dataclasses import dataclass
from subprocess import Popen

_SERVE = (
    "import socket, time; s = socket.create_server(('127.0.0.1', 0)); "
    "print(s.getsockname()[1], flush=True); time.sleep(600)"
)


@dataclass(frozen=True)
class Started:
    process: Popen
    name: str  # of its program, which no other process has
    word: str  # in its command line alone
    port: int

    @property
    def pid(self):
        return self.process.pid


def server_command(world, word, name=""):
    program = world.root / (name or f"srv{uuid.uuid4().hex[:8]}")
    program.symlink_to(os.path.realpath(sys.executable))
    return program.name, shlex.join([str(program), "-ISc", _SERVE, word])


def serve(world, agent=None, word="", cwd=None, **env):
    """Start a server as an agent's command in the background would, or with no agent as the person would."""
    word = word or f"shop-{uuid.uuid4().hex[:8]}"
    name, command = server_command(world, word)
    if agent:
        response = {"stdout": "", "stderr": "", "backgroundTaskId": "b1"}
        heard = agent.use("Bash", lambda: response, command=f"./serve {word}", run_in_background=True)
        assert not heard.blocked
    process = world.start(command, cwd or (agent and agent.cwd), **(agent.env if agent else {}), **env)
    return Started(process, name, word, int(process.stdout.readline()))


def announce(agent, command, tool="Bash"):
    """What the hooks say to a command that is never run."""
    return agent.use(tool, lambda: {"stdout": "", "stderr": ""}, command=command)


class Neighbours:
    """Ann runs a server, and Bob works beside her."""

    def __init__(self, world):
        self.ann, self.bob = world.agent(DIBS_AGENT="ann"), world.agent(DIBS_AGENT="bob")
        self.server = serve(world, self.ann)

    def spelled(self, template):
        server = self.server
        values = {"WORD": server.word, "NAME": server.name, "PORT": server.port, "ID": server.pid}
        return re.sub(r"(?<![A-Z])(WORD|NAME|PORT|ID)", lambda name: str(values[name[0]]), template)

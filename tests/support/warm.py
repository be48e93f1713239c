"""A real ``dibs mcp``, and a played Claude Code session whose hooks go through it, as installed."""

import itertools
import json
import re
import subprocess
import threading
import uuid
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass

from dibs.hosts.claude_setup import hook_table
from dibs.install.invocation import client_argv
from dibs.system import commands
from tests.support.agent import Agent, Heard

LINE = commands.never_failing(client_argv("claude", "--json", portable=False))
TABLE = hook_table({"command": LINE}, {}, has_server=True)
CURRENT = "2026-07-28"  # the protocol revision that Claude Code speaks, which has no handshake


class Server:
    """Speaks JSON-RPC to the server, with any number of requests in flight. It ends with the world."""

    def __init__(self, world, cwd=None, *flags, revision=CURRENT, command=("dibs",), **env):
        self.process = subprocess.Popen(
            [*command, "mcp", *flags],
            cwd=cwd or world.repo,
            env={**world.env, **env},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        world._processes.append(self.process)
        self._ids, self._pending, self._writing = itertools.count(1), {}, threading.Lock()
        threading.Thread(target=self._listen, daemon=True).start()
        hello = {"protocolVersion": revision, "clientInfo": {"name": "test", "version": "1"}}
        self._envelope = {}
        if revision == CURRENT:
            fields = {**hello, "clientCapabilities": {}}
            self._envelope = {f"io.modelcontextprotocol/{name}": value for name, value in fields.items()}
            self.greeting = self.request("server/discover").result(60)
        else:
            self.greeting = self.request("initialize", **hello, capabilities={}).result(60)
            self.notify("notifications/initialized")

    def request(self, method, meta=None, **params) -> Future:
        reply = Future()
        reply.id = next(self._ids)
        self._pending[reply.id] = reply
        self._write(
            {"id": reply.id, "method": method, "params": {**params, "_meta": self._envelope | (meta or {})}}
        )
        return reply

    def notify(self, method, **params):
        self._write({"method": method, "params": params})

    def begin(self, tool, meta=None, **arguments) -> Future:
        return self.request("tools/call", meta, name=tool, arguments=arguments)

    def call(self, tool, meta=None, **arguments) -> str:
        return text_of(self.begin(tool, meta, **arguments))

    def error(self, tool, meta=None, **arguments) -> str:
        return text_of(self.begin(tool, meta, **arguments), failed=True)

    def _write(self, message):
        with self._writing:
            self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            self.process.stdin.flush()

    def _listen(self):
        with suppress(ValueError):  # the world may close the pipe first
            for message in map(json.loads, self.process.stdout):
                reply = self._pending.pop(message["id"])
                if "result" in message:
                    reply.set_result(message["result"])
                else:
                    reply.set_exception(AssertionError(message["error"]))
        self.process.stdin.close()


def text_of(reply, failed=False):
    result = reply.result(60)
    assert result.get("isError", False) == failed, result
    return "".join(block["text"] for block in result["content"])


@dataclass
class WarmAgent(Agent):
    server: Server = None  # its subagents share it

    def send(self, payload):
        """Run the hook that the installed table has for this event, if it has one."""
        for entry in TABLE.get(payload.get("hook_event_name"), ()):
            if re.fullmatch(entry.get("matcher", ".*"), payload.get("tool_name", "")):
                [hook] = entry["hooks"]
                return self.run_hook(hook["command"], payload)
        return Heard(False, "")

    def mcp(self, tool, **arguments):
        """Call one of the dibs tools as the model would; returns its text."""
        before, call = self.begin(f"mcp__dibs__{tool}", **arguments)
        assert not before.blocked, before.text
        text = self.server.call(tool, {"claudecode/toolUseId": call["tool_use_id"]}, **arguments)
        self.finish(call, text)
        return text

    def crash(self):
        self.server.process.kill()
        self.server.process.wait()
        super().crash()


def warm_agent(world, cwd=None, **env):
    """Like ``World.agent``."""
    cwd, session = cwd or world.repo, str(uuid.uuid4())
    server = Server(world, cwd, CLAUDECODE="1", CLAUDE_CODE_SESSION_ID=session, **env)
    agent = WarmAgent(world, cwd, session, world.start("sleep 600"), env, server=server)
    agent.greeting = agent.event("SessionStart", source="startup").text
    return agent

"""Plays Claude Code's side of the hook protocol, and does what the hook lets through."""

import json
import os
import uuid
from dataclasses import dataclass, replace
from pathlib import Path
from subprocess import CompletedProcess

from dibs import client
from dibs.client.protocol import HookRun
from dibs.server import answering
from dibs.system import environment

UMASK = client.current_umask()


@dataclass(frozen=True)
class Heard:
    blocked: bool
    text: str  # all that the model would have been told


@dataclass
class Agent:
    world: object
    cwd: Path
    session: str
    process: object  # stands for the client's process
    variables: dict
    agent_id: str = ""
    greeting: str = ""

    @property
    def env(self):
        own = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": self.session, "CLAUDE_PID": str(self.process.pid)}
        return own | self.variables

    @property
    def label(self):
        return json.loads(self.shell("dibs whoami --json").stdout)["label"]

    def subagent(self, cwd=None):
        child = replace(self, agent_id="a" + uuid.uuid4().hex[:16], cwd=cwd or self.cwd)
        child.greeting = child.event("SubagentStart").text
        return child

    def event(self, name, **fields):
        payload = {"session_id": self.session, "cwd": str(self.cwd), "hook_event_name": name, **fields}
        if self.agent_id:
            payload |= {"agent_id": self.agent_id, "agent_type": "general-purpose"}
        return self.send(payload)

    def send(self, payload):
        """Call the hook as a function, as a server does."""
        words, env = ["claude", "--json"], {**os.environ, **self.world.env, **self.env}
        stdin, delivery = json.dumps(payload).encode(), os.urandom(8).hex()
        run = HookRun([*client.COMMAND, *words], str(self.cwd), env, UMASK, delivery, stdin)
        with environment.of_caller(env):
            answer = answering.answer_run(words, run)
            if answer.follow_up:
                answer.follow_up()
        return heard_in(answer.stdout)

    def run_hook(self, command, payload):
        done = self.world.sh(command, self.cwd, json.dumps(payload), **self.env)
        if done.returncode == 2:
            return Heard(True, done.stderr)
        assert (done.returncode, done.stderr) == (0, ""), done.stderr
        return heard_in(done.stdout)

    def begin(self, tool, **tool_input):
        call = {"tool_name": tool, "tool_input": tool_input, "tool_use_id": "toolu_" + uuid.uuid4().hex[:24]}
        return self.event("PreToolUse", **call), call

    def finish(self, call, response=None):
        """``response`` is the tool's, or a finished process."""
        if not isinstance(response, CompletedProcess):
            text = self.event("PostToolUse", **call, tool_response=response or {}).text
        elif response.returncode:
            error = f"Exit code {response.returncode}\n{response.stdout}{response.stderr}"
            text = self.event("PostToolUseFailure", **call, error=error).text
        else:
            text = self.event("PostToolUse", **call, tool_response=self._response(response)).text
        return text + self.event("PostToolBatch", tool_calls=[{**call, "tool_response": ""}]).text

    def begin_edit(self, name):
        return self.begin("Edit", file_path=str(self.cwd / name), old_string="two", new_string="2")

    def use(self, tool, act, **tool_input):
        before, call = self.begin(tool, **tool_input)
        if before.blocked:
            self.event("PostToolBatch", tool_calls=[{**call, "tool_response": before.text}])
            return before
        return Heard(False, before.text + self.finish(call, act()))

    def read(self, name, offset=None, limit=None):
        path = self.cwd / name
        lines = path.read_text().splitlines(keepends=True)
        shown = lines[(offset or 1) - 1 :][:limit]
        file = {"filePath": str(path), "content": "".join(shown), "startLine": offset or 1}
        window = {key: value for key, value in (("offset", offset), ("limit", limit)) if value}
        return self.use("Read", lambda: {"type": "text", "file": file}, file_path=str(path), **window)

    def write(self, name, content="mine\n"):
        path = self.cwd / name

        def act():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)

        return self.use("Write", act, file_path=str(path), content=content)

    def edit(self, name, old="two", new="2"):
        path = self.cwd / name

        def act():
            path.write_text(path.read_text().replace(old, new, 1))

        return self.use("Edit", act, file_path=str(path), old_string=old, new_string=new)

    def bash(self, command):
        """Run a command; returns what the hooks said."""
        return self.use("Bash", lambda: self._run(command), command=command)

    def shell(self, command):
        """Run a command that the hooks must let through; returns the finished process."""
        before, call = self.begin("Bash", command=command)
        assert not before.blocked, before.text
        done = self._run(command)
        self.finish(call, done)
        return done

    def end(self):
        self.event("SubagentStop" if self.agent_id else "SessionEnd")

    def crash(self):
        self.process.kill()
        self.process.wait()

    def _run(self, command):
        return self.world.sh(command, self.cwd, **self.env)

    @staticmethod
    def _response(done):
        return {"stdout": done.stdout, "stderr": done.stderr, "interrupted": False}


class SpawnedAgent(Agent):
    """Starts a new process for each hook."""

    def send(self, payload):
        return self.run_hook("SPAWN_DIBS=1 dibs hook claude", payload)


def heard_in(output):
    """Read a hook's JSON answer as the client would."""
    whole = json.loads(output or "{}")
    if whole.get("decision") == "block":  # how a Stop hook reaches the model
        return Heard(False, whole["reason"])
    answer = whole.get("hookSpecificOutput", {})
    assert answer.get("permissionDecision") in (None, "deny"), "'allow' would skip the user's prompt"
    text = answer.get("permissionDecisionReason", "") + answer.get("additionalContext", "")
    return Heard("permissionDecision" in answer, text)

"""A model that plays one script for each agent, and records what it was told."""

import json
import re
import secrets
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

_MARKER = re.compile(r"\[\[agent:([\w-]+)\]\]")


@dataclass(frozen=True)
class Call:
    tool: str
    input: dict | str
    subagent: str = ""  # the name of the subagent that this call starts
    script: Sequence["Step"] = ()  # and what it will do


class ApiError(Exception):
    """A step at which the model's server refuses the request."""


# A call, a parallel batch, text that ends the turn, or a callback (which may return a call).
Step = Call | list[Call] | str | ApiError | Callable[[], object]
Turn = str | dict[str, Call]  # text, or calls by id


def call(tool, /, **arguments) -> Call:
    return Call(
        tool, {key: str(value) if isinstance(value, Path) else value for key, value in arguments.items()}
    )


def prompt_for(subagent):
    """The task to give a subagent, by which the model knows it again."""
    return f"[[agent:{subagent}]]"


@dataclass(frozen=True)
class Result:
    """The outcome of one call, as the model received it."""

    agent: str
    call: Call
    tool_use_id: str
    text: str
    is_error: bool  # only where the model's API has such a flag
    seconds: float  # from sending the call to receiving this


@dataclass
class Run:
    """What the model saw, and how the host ended."""

    results: list[Result] = field(default_factory=list)
    last_request: dict[str, dict] = field(default_factory=dict)  # by agent
    returncode: int | None = None
    stdout: str = ""
    stderr: str = ""

    def of(self, agent="main") -> list[Result]:
        return [result for result in self.results if result.agent == agent]

    def text(self, step: Call) -> str:
        """What the model was told about this very call."""
        told = [result.text for result in self.results if result.call is step]
        assert told, f"{step.tool} never came back: {self.stdout}{self.stderr}"
        return told[-1]

    def saw(self, text, agent="main") -> bool:
        """Whether ``text`` is anywhere in that agent's context."""
        return json.dumps(text)[1:-1] in json.dumps(self.last_request.get(agent, {}))


class Model:
    def __init__(self, script: Sequence[Step]):
        self.run = Run()
        self.errors = []  # raised by callbacks, in the server's threads
        self._scripts = {"main": deque(script)}
        self._pending = {}

    def reply(self, request: dict, prompts: str, results: Iterable[tuple[str, str, bool]]) -> Turn:
        """The next turn of the agent that was given ``prompts``."""
        now = time.perf_counter()
        wants_data = "format" in request.get("text", {})
        if wants_data or not (request.get("tools") or "input" in request):  # as in naming the session
            return "ok"
        agent = ["main", *_MARKER.findall(prompts)][-1]
        self.run.last_request[agent] = request
        for call_id, text, failed in results:
            if sent := self._pending.pop(call_id, None):
                self.run.results.append(Result(agent, sent[0], call_id, text, failed, now - sent[1]))
        step = self._next(self._scripts[agent])
        if isinstance(step, ApiError):
            self._scripts[agent].appendleft(step)  # for a host that tries again
            raise step
        if isinstance(step, str):
            return step
        return {self._send(each): each for each in (step if isinstance(step, list) else [step])}

    def _next(self, script):
        while script and not self.errors:
            step = script.popleft()
            if not callable(step):
                return step
            try:
                if isinstance(made := step(), Call):
                    return made
            except Exception as error:
                self.errors.append(error)
        return "done"

    def _send(self, step):
        if step.subagent:
            self._scripts[step.subagent] = deque(step.script)
        call_id = f"call_{secrets.token_hex(9)}"
        self._pending[call_id] = (step, time.perf_counter())
        return call_id

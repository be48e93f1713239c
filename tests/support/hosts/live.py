"""A real Claude Code session that a test directs call by call, and that stays open, idle, between its turns."""

import json
import os
import queue
import re
import threading
from contextlib import suppress
from dataclasses import dataclass

from tests.support.hosts.script import Model

_PATIENCE = 240
_STREAMING = ("--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
_NOTICE = re.compile(
    r"(?:hook additional context: |Stop hook feedback:\s+)dibs: (.*?)\s*(?=</system-reminder>|\n\n|\Z)",
    re.DOTALL,
)


@dataclass(frozen=True)
class Reply:
    """What has entered the model's context since it last spoke."""

    output: str = ""
    failed: bool = False
    notices: tuple[str, ...] = ()

    @property
    def refusal(self):
        """By a hook or by the commit hook."""
        found = re.search(r"(?:^|hook error: |denied: )dibs: (.*)", self.output, re.DOTALL | re.MULTILINE)
        return found[1].partition("<system-reminder>")[0].strip() if found and self.failed else ""


class LiveSession(Model):
    def __init__(self, rig, cwd):
        super().__init__([])
        self._steps, self._replies = queue.Queue(), queue.Queue()
        self._heard, self._results = 0, 0
        (stdin, prompts), (events, stdout) = os.pipe(), os.pipe()
        self._prompts = os.fdopen(prompts, "w", buffering=1)
        options = {"cwd": cwd, "args": _STREAMING, "timeout": 1800, "stdin": stdin, "stdout": stdout}
        options["started"] = lambda _: [os.close(end) for end in (stdin, stdout)]
        self._host = threading.Thread(target=rig.run, args=(self,), kwargs=options, daemon=True)
        self._host.start()
        threading.Thread(target=self._watch_for_idleness, args=(events,), daemon=True).start()

    def prompt(self, text) -> Reply:
        self._prompts.write(json.dumps({"type": "user", "message": {"role": "user", "content": text}}) + "\n")
        return self._replies.get(timeout=_PATIENCE)

    def take(self, step) -> Reply | None:
        """Make a call, or with text end the turn. None once the session is idle."""
        self._steps.put(step)
        return self._replies.get(timeout=_PATIENCE)

    def close(self):
        for _ in range(3):  # a Stop hook may send it back to work
            self._steps.put("done")
        with suppress(OSError):
            self._prompts.close()
        self._host.join(_PATIENCE)

    def _next(self, _script):
        messages = self.run.last_request["main"]["messages"]
        notices = [notice for text in _texts(messages) for notice in _NOTICE.findall(text)]
        results = self.run.results[self._results :]
        output, failed = "".join(each.text for each in results), any(each.is_error for each in results)
        self._replies.put(Reply(output, failed, tuple(notices[self._heard :])))
        self._heard, self._results = len(notices), len(self.run.results)
        return self._steps.get()

    def _watch_for_idleness(self, events):
        with os.fdopen(events) as lines:
            for line in lines:
                if json.loads(line).get("type") == "result":
                    self._replies.put(None)


def _texts(content):
    if isinstance(content, str):
        yield content
    for block in content if isinstance(content, list) else ():
        yield from _texts(block.get("text") or block.get("content"))

"""A transcript of what dibs says to agents, with names, ids and times replaced so that it can be reviewed."""

import re

from tests.support.agent import Agent
from tests.support.branches import name_of

_VARYING = {
    r"\b(\d+[hms])+\b": "TIME",
    r"\b[0-9a-f]{40}\b": "WHOLE_COMMIT_ID",
    r"\b[0-9a-f]{12}\b": "LONG_ID",
    r"\b[0-9a-f]{10}\b": "COMMIT_ID",
    r"\b[0-9a-f]{8}\b": "VERSION_ID",
}


class _Recorded(Agent):
    def send(self, payload):
        heard = super().send(payload)
        if heard.text:
            tool = payload.get("tool_input") or next(iter(payload.get("tool_calls", ())), {}).get(
                "tool_input", {}
            )
            call = (
                tool.get("command") or f"{payload.get('tool_name', '')} {tool.get('file_path', '')}".strip()
            )
            what = "is refused" if heard.blocked else "hears"
            self.world.scene.add(
                f"{name_of(self)} {what}, at {call or payload['hook_event_name']}", heard.text
            )
        return heard


class Scene:
    def __init__(self, world):
        self.world, self._entries, self._names = world, [], {}
        self._renamed = {}
        world.scene = self

    def agent(self, name, cwd=None, parent=None):
        agent = parent.subagent() if parent else self.world.agent(cwd, _Recorded)
        self._names[name_of(agent)] = name
        return agent

    def agents(self):
        return self.agent("ANA"), self.agent("BEN")

    def shell(self, agent, command, code=0):
        """Run a command, and record what it prints. Returns that."""
        done = agent.shell(command)
        assert done.returncode == code, f"{command}: {done.stdout}{done.stderr}"
        self.add(f"{name_of(agent)} runs {command}", done.stdout + done.stderr)
        return done.stdout + done.stderr

    def rename(self, word, shown):
        """Have the transcript spell in one way a word that differs from run to run."""
        self._renamed[rf"\b{re.escape(str(word))}\b"] = shown

    def add(self, heading, text):
        self._entries.append(
            "\n".join([f"{heading}:", *(f"    {line}".rstrip() for line in text.splitlines())])
        )

    def transcript(self):
        text = "\n\n".join(self._entries).replace(f"{self.world.repo}/", "").replace(str(self.world.root), "")
        for label, name in self._names.items():
            text = text.replace(label, name)
        for pattern, word in (self._renamed | _VARYING).items():
            text = re.sub(pattern, word, text)
        return text + "\n"

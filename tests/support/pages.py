"""Plays the terminal sessions that a page of the manual shows, and compares what they print with the page."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
BLOCK = r"(?<=```console\n)(.*?)(?=```)"
PROMPT = r"^(\$|[a-z]+>) (.*)\n"
VARYING = r"claude-[a-z]+-[0-9a-f]{4}|\b[0-9a-f]{7,40}\b|\b(\d+m)?\d+s\b|\b\d+m\b"


class Page:
    """After ``$`` stands a command of the person's, and after ``NAME>`` one of that agent's."""

    def __init__(self, name, world, folder):
        self.file, self.world, self.folder = DOCS / name, world, folder
        self.agents = {}
        self._parts = re.split(BLOCK, self.file.read_text(), flags=re.DOTALL)
        self._next = 1

    def play(self, blocks=1):
        for _ in range(blocks):
            steps = re.findall(PROMPT, self._parts[self._next], re.MULTILINE)
            self._parts[self._next] = "".join(
                f"{prompt} {command}\n{self._output(prompt, command)}" for prompt, command in steps
            )
            self._next += 2

    def play_the_rest(self):
        self.play((len(self._parts) - self._next) // 2)

    def check(self, config):
        """With ``--update-snapshots``, the page gets what was printed."""
        assert self._next == len(self._parts), "some blocks have not been played"
        played = "".join(self._parts)
        if config.getoption("update_snapshots"):
            self.file.write_text(played)
        assert comparable(played) == comparable(self.file.read_text())

    def _output(self, prompt, command):
        if prompt == "$":
            said = self.world.ok(f"({command}) 2>&1", self.folder)
            if entered := re.search(r"&& cd (\w+)$", command):
                self.folder /= entered[1]
        else:
            said = run_as(self.agents[prompt[:-1]], command)
        return "".join(f"{line.rstrip()}\n" for line in said.splitlines())


def comparable(text):
    """Without the labels, ids and times that differ from run to run, and the spacing that they take."""
    return [line.split() for line in re.sub(VARYING, "_", text).splitlines()]


def run_as(agent, command):
    """What the agent sees: a refusal, or else the command's output and whatever dibs has to say."""
    before, call = agent.begin("Bash", command=command)
    if before.blocked:
        agent.event("PostToolBatch", tool_calls=[{**call, "tool_response": before.text}])
        return before.text
    done = agent.world.sh(f"({command}) 2>&1", agent.cwd, **agent.env)
    assert done.returncode == 0, done.stdout
    return "\n".join(filter(None, [before.text, done.stdout.rstrip("\n"), agent.finish(call, done)]))

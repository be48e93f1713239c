"""The tutorial's commands are run as it shows them, and must print what it shows."""

import re
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[1] / "docs/tutorial.md"
PROMPT = r"^(\$|alice>|bob>) (.*)\n"
VARYING = r"claude-[a-z]+-[0-9a-f]{4}|\b[0-9a-f]{7,40}\b|\b(\d+m)?\d+s ago"


def steps():
    session = "".join(re.findall(r"```console\n(.*?)```", PAGE.read_text(), re.DOTALL))
    parts = re.split(PROMPT, session, flags=re.MULTILINE)[1:]
    return zip(parts[::3], parts[1::3], parts[2::3], strict=True)


def comparable(text):
    """Without the labels, ids and times that differ from run to run, and the spacing that they take."""
    return [line.split() for line in re.sub(VARYING, "_", text).strip().splitlines()]


def run_as(agent, command):
    """What the agent sees: a refusal, or else the command's output and whatever dibs has to say."""
    before, call = agent.begin("Bash", command=command)
    if before.blocked:
        return before.text
    done = agent.world.sh(f"({command}) 2>&1", agent.cwd, **agent.env)
    assert done.returncode == 0, done.stdout
    return before.text + done.stdout + agent.finish(call, {"stdout": done.stdout})


@pytest.mark.spawns
def test_the_tutorial(world):
    folder, agents, printed, shown = world.root, {}, [], []
    for prompt, command, output in steps():
        if prompt == "$":
            said = world.ok(command, folder)
            folder = world.root / "cafe"
        else:
            agents = agents or {f"{name}>": world.agent(folder, DIBS_AGENT=name) for name in ("alice", "bob")}
            said = run_as(agents[prompt], command)
        printed.append((command, comparable(said)))
        shown.append((command, comparable(output)))
    assert printed == shown
    assert "undid" in agents["bob>"].bash("ls").text

"""Steps that the tests of shared commits and branches have in common."""

import re

from dibs import journal
from dibs.agents.identity import inside_host
from dibs.events import Session
from dibs.workspace import Workspace


def name_of(agent):
    return inside_host("", "", "", Session("claude", agent.session, agent.agent_id)).label


def run(agent, command):
    """A command that is neither refused nor fails. Returns what the hooks said."""
    before, call = agent.begin("Bash", command=command)
    assert not before.blocked, f"{command}: {before.text}"
    done = agent.world.sh(command, agent.cwd, **agent.env)
    said = before.text + agent.finish(call)
    assert done.returncode == 0, f"{command}: {done.stdout}{done.stderr}"
    return said


def refusal(agent, command):
    heard = agent.bash(command)
    assert heard.blocked, command
    return heard.text


def commit(agent, name, message=None, content="RATE = 7\n"):
    """Write a file and commit it. Returns the commit's id, shortened as dibs shows it."""
    assert not agent.write(name, content).blocked
    run(agent, f"git add {name} && git commit -qm '{message or name}'")
    return agent.world.ok("git rev-parse HEAD", agent.cwd)[:10]


def news(agent):
    """What the agent hears at its next call."""
    return agent.bash("true").text


def advice(text, start):
    """The first command in a message that starts so."""
    return next(command for command in re.findall(r"`([^`]+)`", text) if command.startswith(start))


def subjects(world, revisions="HEAD", cwd=None):
    return world.ok(f"git log --format=%s {revisions}", cwd).splitlines()


def events(world, *kinds):
    logged = journal.recent(Workspace.open(str(world.repo)), None)[0]
    return [event for event in logged if event["event"] in kinds]


def add_origin(world):
    world.ok("git clone -q --bare . ../hub.git && git remote add origin ../hub.git && git fetch -q")
    world.ok("git branch -qu origin/main")


def teammate(world, change, branch="main", start="main"):
    """Someone with a clone of their own commits a change and pushes it."""
    clone = f"rm -rf ../mate && git clone -q -b {start} ../hub.git ../mate && cd ../mate"
    world.ok(f"{clone} && {change} && git add -Af && git commit -qm mate && git push -q origin HEAD:{branch}")

"""Several actors at random. Every change stays in the file, or is knowingly replaced, or can be
restored and its author is told."""

import random
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from dibs.worklog.storage import history, objects
from tests.support.suites import full
from tests.support.world import opaque

FILES = ["README.md", "docs/guide.md", "fresh.txt"]


class Actor:
    """What a model knows is what it was shown: reads, its own writes, and the hooks' words."""

    def __init__(self, agent):
        self.agent, self.copies, self.knows, self.live = agent, {}, set(), True

    def hear(self, heard):
        self.knows |= marks(heard.text)
        return not heard.blocked


def marks(text):
    return set(re.findall(r"mark\d+x", text))


def act(world, actor, name, mark, chance):
    """One random step. Returns whether it put ``mark`` into the file."""
    agent, exists = actor.agent, (world.repo / name).exists()
    stale = actor.copies.get(name, "") + f"{mark}\n"
    match chance.choice(
        ["read", "read", "peek", "edit", "edit", "write", "write", "cat", "append", "script", "git"]
    ):
        case "read" if exists:
            actor.copies[name] = world.text(name)
            actor.knows |= marks(world.text(name))
            actor.hear(agent.read(name))
        case "peek" if exists:
            actor.knows |= marks(world.text(name).partition("\n")[0])
            actor.hear(agent.read(name, limit=1))
        case "edit" if exists:
            return actor.hear(agent.edit(name, "\n", f"\n{mark}\n"))
        case "write":
            return actor.hear(agent.write(name, stale))
        case "cat":
            return actor.hear(agent.bash(f"printf '{stale}' > {name}"))
        case "append":
            return actor.hear(agent.bash(f"echo {mark} >> {name}"))
        case "script":
            actor.hear(agent.bash(opaque(f"printf 'generated\\n' > {name}")))
        case "git":
            commands = [
                "reset --hard",
                "clean -f",
                f"restore {name}",
                "commit -am all",
                f"commit -m one {name}",
            ]
            actor.hear(agent.bash(f"git {chance.choice(commands)}"))
    return False


@pytest.mark.parametrize("seed", [0, *map(full, range(1, 6))])
def test_nothing_is_lost_in_silence(world, agent, seed):
    chance = random.Random(seed)
    actors = [Actor(agent()) for _ in range(4)]
    present, accounted = {}, 0
    for step in range(90):
        live = [actor for actor in actors if actor.live]
        actor, name, mark = chance.choice(live), chance.choice(FILES), f"mark{step}x"
        if len(live) > 2 and chance.random() < 0.03:
            actor.agent.begin_edit(name)
            actor.agent.crash()
            actor.live = False
            continue
        if act(world, actor, name, mark, chance):
            present[mark] = (actor, name)
            actor.knows.add(mark)
        news = {}
        for mark, (author, name) in list(present.items()):
            if (world.repo / name).exists() and mark in world.text(name):
                continue
            del present[mark]
            versions = [version for version in history.versions(str(world.state)) if version.path == name]
            assert any(mark.encode() in objects.read(str(world.state), each.content) for each in versions)
            if mark not in actor.knows and author.live:
                if author not in news:
                    news[author] = author.agent.event("PostToolBatch", tool_calls=[]).text
                assert re.search(
                    rf"(undid your change to|your uncommitted lines in) .*{name}", news[author]
                ), (step, mark)
                accounted += 1
    assert accounted


@pytest.mark.full
def test_32_agents_that_write_lines_which_are_not_unique_at_once_lose_none(world, agent):
    """Each adds one line to a block of its own, and writes the whole file from what it last read."""
    blocks = [f"def f{number}():\n    begin()\n    finish()\n\n" for number in range(32)]
    world.put("m.py", "".join(blocks))
    world.ok("git add -A && git commit -qm blocks")

    def work(number, session):
        start = f"def f{number}():\n    begin()\n"
        for _ in range(200):
            copy = world.text("m.py")
            if start in copy and copy.count("finish") == 32:  # not caught halfway through being written
                response = {"type": "text", "file": {"content": copy, "startLine": 1}}
                session.use("Read", lambda shown=response: shown, file_path=str(world.repo / "m.py"))
                if not session.write("m.py", copy.replace(start, f"{start}    check()\n")).blocked:
                    return True
            time.sleep(0.05)
        return False

    with ThreadPoolExecutor(32) as pool:
        assert all(pool.map(work, range(32), [agent() for _ in range(32)]))
    assert world.text("m.py") == "".join(blocks).replace("begin()\n", "begin()\n    check()\n")

"""One decision by the running MCP server against the Go tool's spawned hook, and the server's memory."""

import argparse
import itertools
import json
import os
import shlex
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import psutil

from benchmarks.timing import Row, medians, report, run, sealed
from dibs.api import Dibs
from tests.support.warm import WarmAgent, warm_agent
from tests.support.world import World

# A stand-in for the Go tool: only the two look-ups with which it starts, about three quarters of its time.
STAND_IN = (
    "cat >/dev/null; git rev-parse --show-toplevel >/dev/null; git rev-parse --git-common-dir >/dev/null"
)
CONTENT = "x = 1\n" * 200
MB = 1024 * 1024


def peer_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--peer", type=Path, metavar="PATH", help="the Go tool's binary; default: a stand-in")


def peer_hook(peer: Path | None) -> str:
    return shlex.join([str(peer.resolve()), "hook", "claude"]) if peer else STAND_IN


def crowd(world: World) -> None:
    """Twenty more worktrees, whose agents hold a thousand claims."""
    for number in range(20):
        agent = Dibs(world.worktree(f"../worktree-{number}"), agent=f"agent-{number}")
        for area in range(50):
            agent.claim(f"packages/p{number}/area{area}")


def writing(agent: WarmAgent) -> tuple[Callable[[], None], Callable[[], None]]:
    """The decision before a Write, and the rest of it. They must be called in turn."""
    numbers, under_way = itertools.count(), []

    def decide() -> None:
        file = agent.cwd / f"f{next(numbers) % 200}.py"
        heard, call = agent.begin("Write", file_path=str(file), content=CONTENT)
        assert not heard.blocked, heard.text
        under_way.append((file, call))

    def finish() -> None:
        file, call = under_way.pop()
        file.write_text(CONTENT)
        agent.finish(call)

    return decide, finish


def decision(world: World, agent: WarmAgent, peer: Path | None, setting: str) -> list[Row]:
    call = {"tool_name": "Write", "tool_input": {"file_path": str(world.repo / "f.py"), "content": CONTENT}}
    command = [str(peer.resolve()), "hook", "claude"] if peer else ["sh", "-c", STAND_IN]
    spawn = partial(run, world.repo, *command, stdin=json.dumps({**call, "cwd": str(world.repo)}))
    decide, finish = writing(agent)
    took = medians({"peer": spawn, "decide": decide, "finish": finish}, rounds=150)
    name = "the Go tool's hook" if peer else "the stand-in's hook"
    return [
        Row(f"{name}, {setting}", took["peer"] * 1000, unit="ms"),
        Row("  a warm decision / that", took["decide"] / took["peer"], 0.3 if peer else 0.4),
    ]


def memory(agent: WarmAgent, calls: int) -> list[Row]:
    server, (decide, finish) = psutil.Process(agent.server.process.pid), writing(agent)
    used = []
    for tenth in range(10):
        agent.mcp("dibs_lesson_add", title=f"Lesson {tenth}", body="Something learned.")
        agent.mcp("dibs_lesson_search", query="learned")
        agent.bash("echo done > log.txt")
        for _ in range(calls // 1000):  # a hundred calls each time
            child = agent.subagent()
            child.mcp("dibs_check", paths=["src"])
            child.end()
            agent.mcp("dibs_notes")
            for _ in range(46):
                decide()
                finish()
        used.append(server.memory_info().rss / MB)
    return [
        Row(f"the server after {calls:,} calls", used[-1], 100, "MB"),
        Row("  that / after the first tenth of them", used[-1] / used[0], 1.05),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    peer_option(parser)
    parser.add_argument("--calls", type=int, default=100_000, help="how many to watch the memory for")
    options = parser.parse_args()
    with sealed() as scratch, closing(World(scratch, dict(os.environ))) as world:
        agent = warm_agent(world)
        rows = decision(world, agent, options.peer, "no claims")
        crowd(world)
        rows += decision(world, agent, options.peer, "20 worktrees and 1,000 claims")
        report(rows)
        print("Watching the server's memory takes some minutes.", flush=True)
        used = memory(agent, options.calls)
    return max(report(used), any(row.missed for row in rows))


if __name__ == "__main__":
    raise SystemExit(main())

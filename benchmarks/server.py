"""With a server: Gemini CLI's two installed hook lines, ``dibs status``, and the server's memory."""

import argparse
import itertools
import json
import os
import shlex
import statistics
import time
from collections import defaultdict
from contextlib import closing
from functools import partial
from pathlib import Path

import psutil

from benchmarks.parts import add_worktrees_and_claims
from benchmarks.timing import DIBS, Row, bare_python, medians, report, run, sealed
from dibs.install.invocation import PROBE
from tests.support.servers import HookServer, ServedAgent
from tests.support.warm import Server, warm_agent
from tests.support.world import World

# A stand-in for the Go tool: only the two look-ups with which it starts, about three quarters of its time.
STAND_IN = (
    "cat >/dev/null; git rev-parse --show-toplevel >/dev/null; git rev-parse --git-common-dir >/dev/null"
)
CONTENT = "x = 1\n" * 200
ROUNDS = 150
MB = 1024 * 1024


def peer_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--peer", type=Path, metavar="PATH", help="the Go tool's binary; default: a stand-in")


def peer_hook(peer: Path | None) -> str:
    return shlex.join([str(peer.resolve()), "hook", "claude"]) if peer else STAND_IN


def peer_name(peer: Path | None) -> str:
    return "the Go tool" if peer else "the stand-in"


def gemini_lines(world: World, peer: Path | None) -> list[Row]:
    """Each line runs in bash, as Gemini runs it, after a pause in which the machine goes idle."""
    for number in range(ROUNDS):
        world.put(f"old/{number}.py", f"{CONTENT}z = {number}\n")
    world.ok("git add -A && git commit -qm more && dibs hook install gemini")
    installed = json.loads(world.text(".gemini/settings.json"))["hooks"]
    lines = {event: groups[0]["hooks"][0]["command"] for event, groups in installed.items()}
    Server(world)

    def seconds(line: str, event: str, **fields: object) -> float:
        payload = json.dumps({"hook_event_name": event, "session_id": "s", "cwd": str(world.repo), **fields})
        time.sleep(0.02)
        began = time.perf_counter()
        if "deny" in (said := run(world.repo, "bash", "-c", line, stdin=payload)):
            raise SystemExit(f"a write was refused: {said}")
        return time.perf_counter() - began

    seconds(lines["SessionStart"], "SessionStart")
    samples = defaultdict(list)
    for number in range(ROUNDS):
        files = {"a new file": f"new{number}.py", "a committed file": f"old/{number}.py"}
        for kind, name in {**files, "a file again": "README.md"}.items():
            given = {"file_path": str(world.repo / name), "content": f"{CONTENT}y = {number}\n"}
            call = {"tool_name": "write_file", "tool_input": given}
            samples["peer"].append(seconds(peer_hook(peer), "PreToolUse", **call))
            before = seconds(lines["BeforeTool"], "BeforeTool", **call)
            world.put(name, given["content"])
            samples[kind].append(before + seconds(lines["AfterTool"], "AfterTool", **call))
        samples["nothing"].append(2 * seconds("/bin/true", "BeforeTool"))
        samples["no check"].append(2 * seconds(lines["BeforeTool"], "BeforeTool", **{PROBE: "token"}))
    if world.faults() or not world.json("dibs history new0.py --json"):  # a hook that fails is fast
        raise SystemExit(f"the hooks did not record the writes: {world.faults()}")
    took = {kind: statistics.median(times) for kind, times in samples.items()}
    unit, floor, unchecked = took.pop("peer"), took.pop("nothing"), took.pop("no check")
    return [
        Row(f"the hook line of {peer_name(peer)}", unit * 1000, unit="ms"),
        Row("two lines that do nothing / that", floor / unit),
        Row("Gemini's two lines, answered with no check / that", unchecked / unit),
        *(Row(f"  writing {kind} / with no check", each / unchecked, 1.2) for kind, each in took.items()),
    ]


def small_status(world: World, peer: Path | None) -> list[Row]:
    """One claim, and one agent with an uncommitted edit. Without the Go tool the unit is a bare Python's start."""
    world.ok("dibs claim docs --agent alice")
    warm_agent(world).edit("README.md")
    copy = World(world.root / "copy", world.env)  # no server runs there
    copy.ok("dibs claim docs --agent alice")

    def status(repo: Path, program: str = DIBS) -> None:
        if "alice" not in run(repo, program, "status"):
            raise SystemExit("the status is incomplete")

    cases = {
        "unit": partial(status, copy.repo, str(peer.resolve())) if peer else bare_python,
        "served": partial(status, world.repo),
        "alone": partial(status, copy.repo),
    }
    took = medians(cases, rounds=41)
    return [
        Row("the Go tool's status" if peer else "python -I -S -c pass", took["unit"] * 1000, unit="ms"),
        Row("dibs status with a server / that", took["served"] / took["unit"], 4),
        Row("with no server and no agent / that", took["alone"] / took["unit"]),
    ]


def memory(world: World, calls: int, *, changes: bool) -> list[Row]:
    """A session reads and writes 200 files while subagents come and go, beside 20 worktrees and 1,000 claims.

    With ``changes`` every write has a new content, so the work log grows. Without, only the calls add up.
    """
    add_worktrees_and_claims(world.repo, claims=1000)
    caller, numbers, used = warm_agent(world), itertools.count(), []
    server = HookServer(caller.server.process)
    writer = ServedAgent(world, world.repo, caller.session, caller.process, {}, server=server)
    for tenth in range(10):
        caller.mcp("dibs_lesson_add", title=f"Lesson {tenth}", body="Something learned.")
        caller.mcp("dibs_lesson_search", query="learned")
        writer.bash("echo done > log.txt")
        for _ in range(calls // 1000):  # a hundred calls each time
            child = writer.subagent()
            caller.server.call("dibs_check", paths=["src"])
            caller.server.call("dibs_notes")
            child.end()
            for number in itertools.islice(numbers, 8):
                name = f"f{number % 200}.py"
                if (heard := writer.write(name, f"{CONTENT}y = {number * changes}\n")).blocked:
                    raise SystemExit(f"a write was refused: {heard.text}")
                for _ in range(3):
                    writer.read(name)
        used.append(psutil.Process(server.process.pid).memory_info().rss / MB)
    return [
        Row(f"the server after {calls:,} calls{' that keep changing files' * changes}", used[-1], 100, "MB"),
        Row("  that / after half of them", used[-1] / used[4], 1.05),
        Row("  that / after a tenth of them", used[-1] / used[0]),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    peer_option(parser)
    parser.add_argument("--calls", type=int, default=100_000, help="how many to watch the memory for")
    parser.add_argument("--only", choices=["gemini", "status", "memory", "growth"])
    options = parser.parse_args()
    parts = {
        "gemini": lambda world: gemini_lines(world, options.peer),
        "status": lambda world: small_status(world, options.peer),
        "memory": lambda world: memory(world, options.calls, changes=False),
        "growth": lambda world: memory(world, options.calls, changes=True),
    }
    code = 0
    for name in [options.only] if options.only else parts:
        with sealed() as scratch, closing(World(scratch, dict(os.environ))) as world:
            code |= report(parts[name](world))
    return code


if __name__ == "__main__":
    raise SystemExit(main())

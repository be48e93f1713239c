"""What bulk costs the work log, with a server: a codemod of many files, and many edits of a large one.

python -m benchmarks.work_log [--files 2000] [--lines 20000] [--no-growth]
"""

import argparse
import os
import random
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial

import psutil

from benchmarks.timing import Row, medians, report, run, sealed
from tests.support.servers import HookServer, ServedAgent
from tests.support.world import World

MB = 1024 * 1024
EDITS = 100
GROWTH = 10

Start = Callable[[], ServedAgent]


@contextmanager
def served() -> Iterator[tuple[World, Start, Callable[[], float]]]:
    """A repository, a way to start sessions on its server, and the megabytes that the server has grown by."""
    with sealed() as scratch, closing(World(scratch, dict(os.environ))) as world:
        with closing(HookServer.start(world.repo, world.env)) as server:
            process = psutil.Process(server.process.pid)
            while process.cpu_percent(0.5) > 5:  # it goes on importing after it has begun to answer
                pass
            idle = process.memory_info().rss
            start = partial(world.agent, kind=partial(ServedAgent, server=server))
            yield world, start, lambda: (process.memory_info().rss - idle) / MB
        if world.faults():  # a hook that fails is fast
            raise SystemExit(f"a hook failed: {world.faults()}")


def source(lines: int, seed: int) -> str:
    chance = random.Random(seed)
    return "".join(
        f"def old_name_{number}(value):\n"
        f"    total = value * {chance.randrange(10**9)} + offset(value)\n    return total\n\n"
        for number in range(lines // 4)
    )


def codemod(files: int) -> dict[str, float]:
    with served() as (world, start, grown):
        paths = [f"lib/d{number // 100}/f{number}.py" for number in range(files)]
        for number, path in enumerate(paths):
            world.put(path, source(100, number))
        world.ok("git add -A && git commit -qm more")
        renamer, neighbour = start(), start()
        _, call = renamer.begin("Bash", command="./codemod")
        world.ok("git ls-files -z lib | xargs -0 sed -i s/old_name/new_name/")
        output = "".join(f"Rewrote {path}\n" for path in paths)  # or it would be unsure who changed them
        began = time.perf_counter()
        renamer.finish(call, {"stdout": output})
        recording = time.perf_counter() - began

        def refusal() -> None:
            if not neighbour.begin("Bash", command="git reset --hard")[0].blocked:
                raise SystemExit("the reset was not refused")

        took = medians({"refusal": refusal, "diff": partial(run, world.repo, "git", "diff")}, rounds=5)
        return {**took, "recording": recording, "memory": grown()}


def large_file(lines: int) -> dict[str, float]:
    with served() as (world, start, grown):
        world.put("large.py", source(lines, 1))
        world.put("small.py", source(100, 2))
        world.ok("git add -A && git commit -qm more")
        editors, readers = [start(), start()], [start() for _ in range(12)]
        editors[0].edit("small.py", "old_name_1(", "new_name_1(")
        began = time.perf_counter()
        for number in range(EDITS):
            name = f"name_{number * (lines // 4 // EDITS)}("
            editors[number % 2].edit("large.py", f"old_{name}", f"new_{name}")
        editing = (time.perf_counter() - began) / EDITS
        state = sum(path.stat().st_blocks * 512 for path in world.state.rglob("*")) / MB

        def first_read(name: str, limit: int | None = None) -> Callable[[], object]:
            """Only the hooks are timed. Each read is by another session, so each is a first."""
            text = "".join(world.text(name).splitlines(keepends=True)[:limit])
            shown = {"type": "text", "file": {"content": text, "startLine": 1}}
            call = {
                "tool_name": "Read",
                "tool_input": {"file_path": str(world.repo / name)},
                "tool_use_id": "read",
            }
            sessions = iter(readers[:6] if limit else readers[6:])
            return lambda: next(sessions).event("PostToolUse", **call, tool_response=shown)

        # A host shows 2,000 lines at most unless it is asked for more.
        reads = {
            "read": first_read("large.py", 2000),
            "whole": first_read("large.py"),
            "small": first_read("small.py"),
        }
        return {**medians(reads, rounds=5), "editing": editing, "state": state, "memory": grown()}


def growth(what: str, small: dict[str, float], large: dict[str, float], keys: dict[str, str]) -> list[Row]:
    return [
        Row(f"{GROWTH} times {what}: {name}", large[key] / small[key], GROWTH) for key, name in keys.items()
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=2000)
    parser.add_argument("--lines", type=int, default=20_000)
    parser.add_argument(
        "--no-growth", action="store_true", help=f"leave out the runs at {GROWTH} times the size"
    )
    options = parser.parse_args()
    many, large = codemod(options.files), large_file(options.lines)
    rows = [
        Row(f"git diff after a codemod of {options.files:,} files", many["diff"] * 1000, unit="ms"),
        Row("refusing git reset --hard / that", many["refusal"] / many["diff"], 3),
        Row("recording the codemod / that", many["recording"] / many["diff"]),
        Row(f"the state folder after {EDITS} edits of {options.lines:,} lines", large["state"], 10, "MB"),
        Row("the hooks of one such edit", large["editing"] * 1000, unit="ms"),
        Row("a first read of it / of a small file", large["read"] / large["small"], 3),
        Row("a first read of all its lines / that", large["whole"] / large["small"]),
    ]
    if not options.no_growth:
        costs = {"refusal": "the refusal", "recording": "the recording", "memory": "the server's growth"}
        rows += growth("the files", many, codemod(GROWTH * options.files), costs)
        costs = {
            "editing": "an edit",
            "read": "a first read",
            "state": "the state folder",
            "memory": "the server's growth",
        }
        rows += growth("the lines", large, large_file(GROWTH * options.lines), costs)
    return report(rows)


if __name__ == "__main__":
    raise SystemExit(main())
